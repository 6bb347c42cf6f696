// The baseline: each benchmark as bare driver calls from C.
//
//   driver GROUP...     calls, copies, blocks, live
#include <pthread.h>

#include "harness.h"

#define THREADS 8
#define LARGE (256 * MIB)
#define SHIFT 64
#define QUERIED 64
#define MAX_BUFFERS 100000
#define ROWS 1000
#define ROW (4 * KIB)
#define PITCH (8 * KIB)

typedef struct {
  CUdeviceptr device;
  CUdeviceptr pinned;
  CUdeviceptr queried;
  CUstream stream;
  CUevent event;
  CUmemoryPool pool;
  size_t size;
} Resources;

static Resources create_resources(size_t size) {
  Resources r = {.size = size};
  void *pinned;
  CHECK(cuMemAlloc(&r.device, size));
  CHECK(cuMemHostAlloc(&pinned, size, CU_MEMHOSTALLOC_PORTABLE));
  fill_pattern(pinned, size);
  r.pinned = (CUdeviceptr)pinned;
  r.queried = r.device;
  CHECK(cuStreamCreate(&r.stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuEventCreate(&r.event, CU_EVENT_DISABLE_TIMING));
  CHECK(cuEventRecord(r.event, r.stream));
  CHECK(cuStreamSynchronize(r.stream));
  CHECK(cuDeviceGetDefaultMemPool(&r.pool, 0));
  cuuint64_t keep = UINT64_MAX;
  CHECK(cuMemPoolSetAttribute(r.pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep));
  return r;
}

// The five attributes that it takes to tell the kinds of memory apart.
static int is_device(CUdeviceptr address) {
  static CUpointer_attribute attributes[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  uint64_t values[5] = {0};
  void *places[] = {values, values + 1, values + 2, values + 3, values + 4};
  CHECK(cuPointerGetAttributes(5, attributes, places, address));
  return values[0] == CU_MEMORYTYPE_DEVICE;
}

static void check_address(void *state) {
  Resources *r = state;
  REQUIRE(is_device(r->queried) == (r->queried == r->device), "Wrong memory type.");
}

static void query_event(void *state) {
  Resources *r = state;
  CHECK(cuEventQuery(r->event));
}

static void record_event(void *state) {
  Resources *r = state;
  CHECK(cuEventRecord(r->event, r->stream));
}

static void allocate_in_order(void *state) {
  Resources *r = state;
  CUdeviceptr memory;
  CHECK(cuMemAllocFromPoolAsync(&memory, MIB, r->pool, r->stream));
  CHECK(cuMemFreeAsync(memory, r->stream));
}

static void upload(void *state) {
  Resources *r = state;
  CHECK(cuMemcpyAsync(r->device, r->pinned, r->size, r->stream));
  CHECK(cuStreamSynchronize(r->stream));
}

static void download(void *state) {
  Resources *r = state;
  CHECK(cuMemcpyAsync(r->pinned, r->device, r->size, r->stream));
  CHECK(cuStreamSynchronize(r->stream));
}

static void move_through_new_scratch(void *state) {
  Resources *r = state;
  CUdeviceptr scratch;
  CHECK(cuMemAlloc(&scratch, MIB));
  CHECK(cuMemcpyAsync(scratch, r->device, MIB, r->stream));
  CHECK(cuMemcpyAsync(r->device + SHIFT, scratch, MIB, r->stream));
  CHECK(cuStreamSynchronize(r->stream));
  CHECK(cuMemFree(scratch));
}

static void copy_row_by_row(void *state) {
  Resources *r = state;
  for (size_t at = 0; at < ROWS * PITCH; at += PITCH) {
    CHECK(cuMemcpyAsync(r->device + at, r->pinned + at, ROW, r->stream));
  }
  CHECK(cuStreamSynchronize(r->stream));
}

typedef struct {
  void (*operation)(void *);
  pthread_barrier_t *barrier;
  double nanos[SAMPLES];
} Worker;

static void *work(void *state) {
  Worker *worker = state;
  use_first_device();
  Resources r = create_resources(8);
  for (int i = -1; i < SAMPLES; i++) {
    pthread_barrier_wait(worker->barrier);
    worker->nanos[i < 0 ? 0 : i] = sample(worker->operation, &r);
  }
  return NULL;
}

// Each thread has memory and an event of its own. A sample is one thread's time at the mean rate.
static void measure_on_threads(const char *name, void (*operation)(void *)) {
  pthread_barrier_t barrier;
  pthread_t threads[THREADS];
  Worker workers[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int t = 0; t < THREADS; t++) {
    workers[t] = (Worker){.operation = operation, .barrier = &barrier};
    REQUIRE(pthread_create(&threads[t], NULL, work, &workers[t]) == 0, "Cannot start a thread.");
  }
  for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
  double nanos[SAMPLES];
  for (int i = 0; i < SAMPLES; i++) {
    double rate = 0;
    for (int t = 0; t < THREADS; t++) rate += 1 / workers[t].nanos[i];
    nanos[i] = THREADS / rate;
  }
  print_samples("c", name, nanos);
}

static void calls(void) {
  void *host = malloc(64);
  Resources r = create_resources(8);
  measure("c", "checkDevice", check_address, &r);
  r.queried = (CUdeviceptr)host;
  measure("c", "checkHost", check_address, &r);
  measure("c", "queryEvent", query_event, &r);
  measure("c", "recordEvent", record_event, &r);
  measure("c", "allocateInOrder", allocate_in_order, &r);
  measure_on_threads("checkDevice/threads", check_address);
  measure_on_threads("queryEvent/threads", query_event);
}

static void pinned_copies(Resources *r) {
  char name[64];
  snprintf(name, sizeof name, "pinnedUp/%zu", r->size);
  measure("c", name, upload, r);
  require_on_device(r->device, (void *)r->pinned, r->size);
  memset((void *)r->pinned, 0, r->size);
  snprintf(name, sizeof name, "pinnedDown/%zu", r->size);
  measure("c", name, download, r);
  require_on_device(r->device, (void *)r->pinned, r->size);
}

static void copies(void) {
  Resources large = create_resources(LARGE);
  pinned_copies(&large);
  // The driver maps memory in blocks of 2 MiB. Scratch costs far less once a small allocation
  // keeps such a block mapped, and there is room beside it.
  measure("c", "overlappingMove", move_through_new_scratch, &large);
  Resources small = create_resources(8);
  measure("c", "overlappingMove/mapped", move_through_new_scratch, &large);
  pinned_copies(&small);
  upload(&large);
  move_through_new_scratch(&large);
  require_on_device(large.device + SHIFT, (void *)large.pinned, MIB);
  CHECK(cuMemsetD8Async(large.device, 0, ROWS * PITCH, large.stream));
  measure("c", "rows", copy_row_by_row, &large);
  for (size_t at = 0; at < ROWS * PITCH; at += PITCH) {
    require_on_device(large.device + at, (void *)(large.pinned + at), ROW);
  }
}

typedef struct {
  CUdeviceptr to[BLOCKS], from[BLOCKS];
  size_t sizes[BLOCKS];
  CUstream stream;
} Batch;

static void copy_batch(void *state) {
  Batch *batch = state;
  CUmemcpyAttributes attributes = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
  size_t first = 0;
  CHECK(cuMemcpyBatchAsync(batch->to, batch->from, batch->sizes, BLOCKS, &attributes, &first, 1, batch->stream));
  CHECK(cuStreamSynchronize(batch->stream));
}

static void measure_batch(const char *name, CUdeviceptr from, CUdeviceptr to, CUstream stream) {
  static Batch batch;
  batch.stream = stream;
  for (int i = 0; i < BLOCKS; i++) {
    batch.from[i] = from + BLOCK_OFFSET(i);
    batch.to[i] = to + BLOCK_OFFSET(i);
    batch.sizes[i] = BLOCK;
  }
  measure("c", name, copy_batch, &batch);
}

static void blocks(void) {
  Resources first = create_resources(2 * BLOCKS * BLOCK), second = create_resources(first.size);
  memset((void *)second.pinned, 0, second.size);
  measure_batch("blocksUp", first.pinned, first.device, first.stream);
  measure_batch("blocksWithin", first.device, second.device, first.stream);
  measure_batch("blocksDown", second.device, second.pinned, first.stream);
  for (size_t at = 0; at < first.size; at += 2 * BLOCK) {
    REQUIRE(!memcmp((void *)(first.pinned + at), (void *)(second.pinned + at), BLOCK), "A block is damaged.");
  }
}

typedef struct {
  CUdeviceptr queried[QUERIED];
  unsigned next;
} Addresses;

static void check_any(void *state) {
  Addresses *addresses = state;
  REQUIRE(is_device(addresses->queried[addresses->next++ % QUERIED]), "Wrong memory type.");
}

// Shows how much of any growth with the number of buffers is the driver's own.
static void live(void) {
  static CUdeviceptr buffers[MAX_BUFFERS];
  int count = 0;
  for (int wanted = 1000; wanted <= MAX_BUFFERS; wanted *= 100) {
    for (; count < wanted; count++) CHECK(cuMemAlloc(&buffers[count], 256));
    Addresses addresses = {0};
    for (int i = 0; i < QUERIED; i++) addresses.queried[i] = buffers[count / QUERIED * i];
    char name[64];
    snprintf(name, sizeof name, "checkAny/%d", count);
    measure("c", name, check_any, &addresses);
  }
}

int main(int argc, char **argv) {
  use_first_device();
  for (int i = 1; i < argc; i++) {
    void (*group)(void) = !strcmp(argv[i], "calls")    ? calls
                          : !strcmp(argv[i], "copies") ? copies
                          : !strcmp(argv[i], "blocks") ? blocks
                          : !strcmp(argv[i], "live")   ? live
                                                       : NULL;
    REQUIRE(group, "There is no group '%s'. Choose calls, copies, blocks or live.", argv[i]);
    group();
  }
}
