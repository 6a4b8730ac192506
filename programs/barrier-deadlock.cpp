// Several processes meet in a barrier inside a kernel. One, chosen at random, skips it, so the
// others spin for ever. The ranks are forked, or with -DWITH_MPI started by mpirun.
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "support.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

constexpr int RANKS = 3, ITEMS = 128;

// All the ranks map it. Each word has one writer, so it needs no atomics.
struct alignas(4096) Board {
  int skipper;
  volatile int arrived[RANKS], passed[RANKS], is_waiting[RANKS][ITEMS];
};

__device__ void barrier_all_wg(Board *board, int rank)
{
  board->arrived[rank] = board->is_waiting[rank][threadIdx.x] = 1;
  __threadfence_system();
  for (int other = 0; other < RANKS; other++)
    while (!board->arrived[other])
      DEVICE_NAP();
  __syncthreads();
  board->passed[rank] = 1;
}

__device__ void collect_results(Board *board, int rank)
{
  board->is_waiting[rank][threadIdx.x] = 1;
  __threadfence_system();
  for (int other = 0; other < RANKS; other++)
    while (other != board->skipper && !board->passed[other])
      DEVICE_NAP();
}

__global__ void exchange(Board *board, int rank)
{
  if (rank != board->skipper)
    barrier_all_wg(board, rank);
  collect_results(board, rank);
}

static void run_rank(Board *board, int rank)
{
  start_watchdog();
  allow_attach();
  void *on_device;
  CHECK(hipHostRegister(board, sizeof *board, hipHostRegisterMapped));
  CHECK(hipHostGetDevicePointer(&on_device, board, 0));
  exchange<<<1, ITEMS>>>(static_cast<Board *>(on_device), rank);
  for (int item = 0; item < ITEMS; item++)
    await(board->is_waiting[rank][item]);
  printf("rank %d waits in process %d\n", rank, getpid());
  fflush(stdout);
  finish_kernels();
  printf("rank %d is done%s\n", rank, rank == board->skipper ? ", and was the skipper" : "");
}

static void choose_skipper(Board *board)
{
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  memset(static_cast<void *>(board), 0, sizeof *board);
  board->skipper = now.tv_nsec / 1000 % RANKS;
}

#ifdef WITH_MPI
int main(int argc, char **argv)
{
  int rank, unit;
  char *memory;
  MPI_Win window;
  MPI_Aint size = 2 * sizeof(Board);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate_shared(rank ? 0 : size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_shared_query(window, 0, &size, &unit, &memory);
  Board *board = reinterpret_cast<Board *>(memory + -uintptr_t(memory) % alignof(Board));
  if (rank == 0)
    choose_skipper(board);
  MPI_Barrier(MPI_COMM_WORLD);
  run_rank(board, rank);
  MPI_Finalize();
  return 0;
}
#else
int main()
{
  void *memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return perror("mmap"), 1;
  choose_skipper(static_cast<Board *>(memory));
  // Before any HIP call: a GPU runtime does not survive a fork.
  for (int rank = 0; rank < RANKS; rank++)
    if (fork() == 0)
      return run_rank(static_cast<Board *>(memory), rank), 0;
  int succeeded = 0;
  for (int status; wait(&status) > 0;)
    succeeded += status == 0;
  return succeeded != RANKS;
}
#endif
