// The baseline for loading a file: threads read it into pinned chunks, and upload each.
//
//   file PATH     the file that FileUpload wrote
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "harness.h"

#define DATA_START 4096
#define CHUNK (2 * MIB)
#define MAX_THREADS 16

typedef struct Load Load;

typedef struct {
  Load *load;
  void *chunks[2];
  CUstream streams[2];
} Reader;

struct Load {
  int file, threads;
  size_t size;
  CUdeviceptr device;
  atomic_size_t next;
  Reader readers[MAX_THREADS];
};

static void *read_chunks(void *state) {
  Reader *reader = state;
  Load *load = reader->load;
  use_first_device();
  for (size_t at, i = 0; (at = atomic_fetch_add(&load->next, CHUNK)) < load->size; i ^= 1) {
    CHECK(cuStreamSynchronize(reader->streams[i]));
    REQUIRE(pread(load->file, reader->chunks[i], CHUNK, DATA_START + at) == CHUNK, "A read was short.");
    CHECK(cuMemcpyAsync(load->device + at, (CUdeviceptr)reader->chunks[i], CHUNK, reader->streams[i]));
  }
  for (int i = 0; i < 2; i++) CHECK(cuStreamSynchronize(reader->streams[i]));
  return NULL;
}

static void load_file(void *state) {
  Load *load = state;
  pthread_t threads[MAX_THREADS];
  load->next = 0;
  for (int t = 0; t < load->threads; t++) {
    REQUIRE(pthread_create(&threads[t], NULL, read_chunks, &load->readers[t]) == 0, "Cannot start a thread.");
  }
  for (int t = 0; t < load->threads; t++) pthread_join(threads[t], NULL);
}

// Each 64-bit word holds its own index.
static void verify(Load *load) {
  uint64_t *words = load->readers[0].chunks[0];
  for (size_t at = 0; at < load->size; at += CHUNK) {
    CHECK(cuMemcpyDtoH(words, load->device + at, CHUNK));
    for (size_t i = 0; i < CHUNK / 8; i++) REQUIRE(words[i] == at / 8 + i, "The file arrived damaged.");
  }
}

int main(int argc, char **argv) {
  static Load load;
  REQUIRE(argc == 2 && (load.file = open(argv[1], O_RDONLY)) >= 0, "Usage: file PATH");
  load.size = lseek(load.file, 0, SEEK_END) - DATA_START;
  use_first_device();
  CHECK(cuMemAlloc(&load.device, load.size));
  for (Reader *reader = load.readers; reader < load.readers + MAX_THREADS; reader++) {
    reader->load = &load;
    for (int i = 0; i < 2; i++) {
      CHECK(cuMemHostAlloc(&reader->chunks[i], CHUNK, 0));
      CHECK(cuStreamCreate(&reader->streams[i], CU_STREAM_NON_BLOCKING));
    }
  }
  for (load.threads = 8; load.threads <= MAX_THREADS; load.threads += 4) {
    char work[32];
    snprintf(work, sizeof work, "fileUp/%d", load.threads);
    measure("c", work, load_file, &load);
  }
  verify(&load);
}
