// Loops with two entries that hold barriers, and one inside another. The reference has no barrier,
// so it works out its neighbour's word for itself.

#ifdef REFERENCE
#define PASS(word, theirs) word += (theirs) + round
#else
#define PASS(word, theirs) ring[local_id] = a + round; SYNC; word += ring[(local_id + 37) % GROUP_SIZE]; SYNC
#endif

TEST {
  START;
  local ulong ring[GROUP_SIZE];
  const ulong theirs = in[i - local_id + (local_id + 37) % GROUP_SIZE];

  // Each group enters in one place, and its items part only in the inner loop.
  ulong x = b;
  uint round = 0, left = 0;
  if (get_group_id(0) & 1) goto middle;
top:
  PASS(x, theirs);
  left = x % 5;
  if (x & 64) goto odd;
even:
  x = x * 5 + 1;
odd:
  x ^= x >> 7;
  if (left--) goto even;
middle:
  x *= 3;
  PASS(x, theirs);
  if (++round < 3 + count / 512) goto top;
  PUT(x);

  // Items enter in different places, and meet at the barrier.
  ulong y = c;
  round = 0;
  if (b & 1) goto meet;
alone:
  y = y * 7 + round;
meet:
  PASS(y, theirs);
  if (++round < 4 + count / 512) goto alone;
  PUT(y);
}
