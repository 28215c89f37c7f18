/* Graphs of kernels and event records. */
#include "front.h"

static CUresult launch_of(const CUDA_KERNEL_NODE_PARAMS *node, SimLaunch *launch) {
    REQUIRE(node != NULL);
    *launch = (SimLaunch){
        .function = node->func,
        .shape.grid = {node->gridDimX, node->gridDimY, node->gridDimZ},
        .shape.block = {node->blockDimX, node->blockDimY, node->blockDimZ},
        .shape.dynamic_local_bytes = node->sharedMemBytes,
        .arguments = (const void **)node->kernelParams,
    };
    return check_launch(launch, node->extra);
}

static CUresult add(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                    SimNodeTask task) {
    REQUIRE(dependencies || count == 0);
    return result_of(
        sim_graph_add(graph, (const SimHandle *)dependencies, count, task, (SimHandle *)node));
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
    ENTER();
    REQUIRE(flags == 0);
    return result_of(sim_graph_create((SimHandle *)graph));
}

CUresult cuGraphDestroy(CUgraph graph) { DESTROY(sim_graph_destroy(graph)); }

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    ENTER();
    SimLaunch launch;
    REQUIRE_OR(SIM_INVALID_CONTEXT, current_context() != NULL);
    CHECK(launch_of(parameters, &launch));
    return add(node, graph, dependencies, count, (SimNodeTask){.launch = &launch});
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                const CUgraphEdgeData *edge, size_t count) {
    ENTER();
    REQUIRE_OR(SIM_NOT_SUPPORTED, count == 1 && from && to && edge);
    REQUIRE_OR(SIM_NOT_SUPPORTED, edge->type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
    REQUIRE(edge->from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC && edge->to_port == 0);
    return result_of(sim_graph_add_early_edge(graph, *from, *to));
}

CUresult cuGraphAddEventRecordNode(CUgraphNode *node, CUgraph graph,
                                   const CUgraphNode *dependencies, size_t count, CUevent event) {
    ENTER();
    return add(node, graph, dependencies, count, (SimNodeTask){.event = event});
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags) {
    ENTER();
    REQUIRE_OR(SIM_NOT_SUPPORTED, flags == 0);
    return result_of(sim_executable_create(current_context(), graph, (SimHandle *)executable));
}

CUresult cuGraphExecDestroy(CUgraphExec executable) { DESTROY(sim_executable_destroy(executable)); }

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *parameters) {
    ENTER();
    SimLaunch launch;
    REQUIRE_OR(SIM_INVALID_CONTEXT, current_context() != NULL);
    CHECK(launch_of(parameters, &launch));
    return result_of(sim_executable_update(executable, node, (SimNodeTask){.launch = &launch}));
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node,
                                            CUevent event) {
    ENTER();
    return result_of(sim_executable_update(executable, node, (SimNodeTask){.event = event}));
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    ENTER();
    return result_of(sim_executable_launch(current_context(), engine_stream(stream), executable));
}
