// The kernel behind Streams.tryCopyBlocks. Run make-ptx after changing it.

// BlockKernel.java launches blocks of this many threads, and gives each at most as many pieces.
constexpr unsigned THREADS = 256;
constexpr unsigned WARP = 32;

// How many loads a thread has under way at once, which hides the latency of memory.
constexpr unsigned DEPTH = 4;

using u8 = unsigned char;
using u64 = unsigned long long;

// Has a warp set to[i] = load(i) for each i below count.
template <class Unit, class Load>
__device__ void copy_units(Unit *to, unsigned count, unsigned lane, Load load) {
  unsigned i = lane;
#pragma unroll 1
  for (; i + (DEPTH - 1) * WARP < count; i += DEPTH * WARP) {
    Unit units[DEPTH];
    for (unsigned k = 0; k < DEPTH; k++) units[k] = load(i + k * WARP);
    for (unsigned k = 0; k < DEPTH; k++) to[i + k * WARP] = units[k];
  }
#pragma unroll 1
  for (; i < count; i += WARP) to[i] = load(i);
}

// Has a warp copy one piece: a head of single bytes, an aligned body, and a tail of single bytes.
// It reads and writes no byte outside the piece.
__device__ void copy_piece(const u8 *from, u8 *to, unsigned size, unsigned lane) {
  unsigned head, body;
  if (((u64)from - (u64)to) % 16 == 0) {
    head = min(size, (unsigned)(-(u64)to % 16));
    body = (size - head) / 16 * 16;
    const uint4 *vectors = (const uint4 *)(from + head);
    copy_units((uint4 *)(to + head), body / 16, lane, [=](unsigned i) { return vectors[i]; });
  } else {
    // Each word comes from two aligned words of the source, so both ends need a word to spare.
    head = min(size, 4 + (unsigned)(-(u64)to % 4));
    body = size - head < 4 ? 0 : (size - head - 4) / 4 * 4;
    unsigned skew = (u64)(from + head) % 4;
    const unsigned *words = (const unsigned *)(from + head - skew);
    copy_units((unsigned *)(to + head), body / 4, lane,
               [=](unsigned i) { return __funnelshift_r(words[i], words[i + 1], 8 * skew); });
  }
  if (lane < head) to[lane] = from[lane];
  unsigned last = head + body + lane;
  if (last < size) to[last] = from[last];
}

// The table has three values for each piece: its offsets from src and dst, and its size, which is
// below 2^31. Each block takes per_block pieces, and each of its warps copies one at a time.
extern "C" __global__ void __launch_bounds__(THREADS)
    copy_blocks(const u8 *src, u8 *dst, const u64 *table, unsigned count, unsigned per_block) {
  // The table is in host memory, where a few wide reads cost far less than one for each piece.
  __shared__ u64 pieces[3 * THREADS];
  unsigned first = blockIdx.x * per_block;
  unsigned own = min(per_block, count - first);
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < 3 * own; i += THREADS) pieces[i] = table[3ull * first + i];
  __syncthreads();
#pragma unroll 1
  for (unsigned i = threadIdx.x / WARP; i < own; i += THREADS / WARP) {
    const u64 *piece = pieces + 3 * i;
    copy_piece(src + piece[0], dst + piece[1], (unsigned)piece[2], threadIdx.x % WARP);
  }
}
