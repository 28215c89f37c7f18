#!/bin/sh
# Makes the modules of the SPIR-V cases, in the given folder or beside their sources.
set -eu
out=$(realpath "${1:-$(dirname "$0")}")
cd "$(dirname "$0")"
for module in constants variables caller library ranges scatter; do
    "${PI_CLANG:-clang-22}" --target=spirv64v1.2 -cl-std=CL2.0 -O2 -Wall -Wextra -Werror \
        -DMODULE_$module -c modules.cl -o "$out/$module.spv"
done
for module in sized shader sub_groups; do
    spirv-as --target-env spv1.2 $module.spvasm -o "$out/$module.spv"
done
"${PI_CLANG:-clang-22}" --target=spirv64v1.2 -cl-std=CL2.0 -O2 -Wall -Wextra -Werror \
    -c images.cl -o "$out/images.spv"
