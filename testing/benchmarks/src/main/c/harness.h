// What the C peers share: driver initialisation, timing, test data, and the lines of a results file.
#ifndef HARNESS_H
#define HARNESS_H

#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define SAMPLES 7
#define SAMPLE_NANOS 20e6

// Scattered data, laid out as the Java class ScatteredBlocks does.
#define BLOCKS 4096
#define BLOCK (4 * KIB)
#define BLOCK_OFFSET(i) ((size_t)(i) * 1000003 % BLOCKS * 2 * BLOCK)

#define REQUIRE(condition, ...)     \
  do {                              \
    if (!(condition)) {             \
      fprintf(stderr, __VA_ARGS__); \
      fputc('\n', stderr);          \
      exit(1);                      \
    }                               \
  } while (0)

#define CHECK(call)                                                         \
  do {                                                                      \
    CUresult status = (call);                                               \
    REQUIRE(status == CUDA_SUCCESS, "%s failed with %d.", #call, status);   \
  } while (0)

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static inline void use_first_device(void) {
  CUdevice device;
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
}

static inline void print_samples(const char *who, const char *work, const double *nanos) {
  printf("%s\t%s\tns", who, work);
  for (int i = 0; i < SAMPLES; i++) printf("\t%.1f", nanos[i]);
  printf("\n");
  fflush(stdout);
}

// Returns the mean time of an operation over one sample. The clock is read between batches.
static inline double sample(void (*operation)(void *), void *state) {
  long done = 0;
  double start = now(), elapsed;
  do {
    long batch = done / 8 + 1;
    for (long i = 0; i < batch; i++) operation(state);
    done += batch;
    elapsed = now() - start;
  } while (elapsed < SAMPLE_NANOS);
  return elapsed / done;
}

static inline void measure(const char *who, const char *work, void (*operation)(void *), void *state) {
  double nanos[SAMPLES];
  sample(operation, state);
  for (int i = 0; i < SAMPLES; i++) nanos[i] = sample(operation, state);
  print_samples(who, work, nanos);
}

static inline void fill_pattern(unsigned char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) bytes[i] = ((uint32_t)i + 1) * 0x9E3779B1u >> 24;
}

static inline void require_on_device(CUdeviceptr device, const void *expected, size_t size) {
  void *found = malloc(size);
  REQUIRE(found, "Cannot allocate %zu bytes.", size);
  CHECK(cuMemcpyDtoH(found, device, size));
  REQUIRE(memcmp(found, expected, size) == 0, "A copy of %zu bytes arrived damaged.", size);
  free(found);
}

#endif
