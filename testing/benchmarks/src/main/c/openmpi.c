// Open MPI as a peer, on two ranks that share the first GPU.
//
//   openmpi checkAddress                  the accelerator framework's own check_addr
//   openmpi WHO NAME LAYOUT/SIZE...       one way of a ping-pong between device buffers
//
// A layout is plain, pool, or blocks, which go as one indexed datatype.
#include <dlfcn.h>
#include <mpi.h>

#include "harness.h"

// The first entry of the opal_accelerator table.
static int (*check_addr)(const void *address, int *device, uint64_t *flags);

static int is_device(void *address) {
  int device;
  uint64_t flags;
  return check_addr(address, &device, &flags) > 0;
}

static void check_address(void *address) { is_device(address); }

// Without its CUDA component Open MPI would take device memory for the host's.
static void *require_cuda_support(void) {
  CUdeviceptr memory;
  CHECK(cuMemAlloc(&memory, 8));
  void *table = dlsym(RTLD_DEFAULT, "opal_accelerator");
  REQUIRE(table, "This MPI has no accelerator framework. Use Open MPI 5.");
  memcpy(&check_addr, table, sizeof check_addr);
  REQUIRE(is_device((void *)memory), "This Open MPI does not know CUDA memory. Use a CUDA-aware build.");
  return (void *)memory;
}

typedef struct {
  CUdeviceptr out, in;
  size_t size;
  int count;
  MPI_Datatype type;
} Buffers;

static Buffers create_buffers(const char *message) {
  int bytes = atoi(strchr(message, '/') + 1);
  Buffers buffers = {.size = bytes, .count = bytes, .type = MPI_BYTE};
  if (!strncmp(message, "blocks/", 7)) {
    static int offsets[BLOCKS];
    REQUIRE(bytes == BLOCKS * BLOCK, "Blocks come in one size, not %d.", bytes);
    for (int i = 0; i < BLOCKS; i++) offsets[i] = BLOCK_OFFSET(i);
    MPI_Type_create_indexed_block(BLOCKS, BLOCK, offsets, MPI_BYTE, &buffers.type);
    MPI_Type_commit(&buffers.type);
    buffers.size *= 2;
    buffers.count = 1;
  }
  if (!strncmp(message, "pool/", 5)) {
    CHECK(cuMemAllocAsync(&buffers.out, buffers.size, NULL));
    CHECK(cuMemAllocAsync(&buffers.in, buffers.size, NULL));
    CHECK(cuCtxSynchronize());
  } else {
    CHECK(cuMemAlloc(&buffers.out, buffers.size));
    CHECK(cuMemAlloc(&buffers.in, buffers.size));
  }
  return buffers;
}

enum { STOP, DATA };

static void round_trip(void *state) {
  Buffers *buffers = state;
  MPI_Send((void *)buffers->out, buffers->count, buffers->type, 1, DATA, MPI_COMM_WORLD);
  MPI_Recv((void *)buffers->in, buffers->count, buffers->type, 1, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void lead(const char *who, const char *work, Buffers *buffers) {
  unsigned char *pattern = malloc(buffers->size);
  REQUIRE(pattern, "Cannot allocate %zu bytes.", buffers->size);
  fill_pattern(pattern, buffers->size);
  if (buffers->type != MPI_BYTE) {
    // The gaps between blocks do not travel.
    for (size_t at = BLOCK; at < buffers->size; at += 2 * BLOCK) memset(pattern + at, 0, BLOCK);
  }
  CHECK(cuMemcpyHtoD(buffers->out, pattern, buffers->size));
  CHECK(cuMemsetD8(buffers->in, 0, buffers->size));
  CHECK(cuCtxSynchronize());
  double nanos[SAMPLES];
  sample(round_trip, buffers);
  for (int i = 0; i < SAMPLES; i++) nanos[i] = sample(round_trip, buffers) / 2;
  MPI_Send(NULL, 0, MPI_BYTE, 1, STOP, MPI_COMM_WORLD);
  require_on_device(buffers->in, pattern, buffers->size);
  free(pattern);
  print_samples(who, work, nanos);
}

static void echo(Buffers *buffers) {
  for (;;) {
    MPI_Status message;
    MPI_Recv((void *)buffers->in, buffers->count, buffers->type, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &message);
    if (message.MPI_TAG == STOP) return;
    MPI_Send((void *)buffers->in, buffers->count, buffers->type, 0, DATA, MPI_COMM_WORLD);
  }
}

int main(int argc, char **argv) {
  REQUIRE(argc > 1, "Usage: openmpi checkAddress | openmpi WHO NAME LAYOUT/SIZE...");
  int rank;
  use_first_device();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  void *device = require_cuda_support();
  if (!strcmp(argv[1], "checkAddress") && rank == 0) {
    void *host = malloc(64);
    measure("openmpi", "checkDevice", check_address, device);
    measure("openmpi", "checkHost", check_address, host);
  }
  for (int i = 3; i < argc; i++) {
    Buffers buffers = create_buffers(argv[i]);
    char work[64];
    snprintf(work, sizeof work, "%s/%s", argv[2], argv[i]);
    if (rank == 0) {
      lead(argv[1], work, &buffers);
    } else {
      echo(&buffers);
    }
  }
  MPI_Finalize();
}
