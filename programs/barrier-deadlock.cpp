// Several processes meet in a barrier inside a kernel. One skips it, so the others spin for ever:
// the rank that is the argument, or else the last. The ranks are forked, or with -DWITH_MPI started
// by mpirun.
#include <sys/mman.h>
#include <sys/wait.h>

#include "support.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

constexpr int RANKS = 3, ROOT = 0, ITEMS = 128;

// All the ranks map it. Each word has one writer, so it needs no atomics.
struct alignas(4096) Board {
  int skipper;
  volatile int arrived[RANKS], released[RANKS], is_waiting[RANKS];
};

// The device may know the same pages by another address.
KEPT Board *board_on_host;

// Like the inside of a released library, where the compiler can leave debug information out.
#if defined(__clang__) && !defined(__NVCC__)
#define IN_LIBRARY __attribute__((nodebug, noinline))
#else
#define IN_LIBRARY
#endif

IN_LIBRARY __device__ void wait_until_set(const volatile int *flag, volatile int *is_waiting)
{
  __threadfence_system();
  *is_waiting = 1;
  __threadfence_system();
  while (!*flag)
    DEVICE_NAP();
}

// As in rocSHMEM, one work-item takes part for its group, and the root waits on a line of its own.
__device__ void barrier_all_wg(Board *board, int rank)
{
  __syncthreads();
  if (threadIdx.x == 0) {
    board->arrived[rank] = 1;
    if (rank == ROOT) {
      for (int other = ROOT + 1; other < RANKS; other++)
        wait_until_set(&board->arrived[other], &board->is_waiting[rank]);
      for (int other = 0; other < RANKS; other++)
        board->released[other] = 1;
      __threadfence_system();
    } else {
      wait_until_set(&board->released[rank], &board->is_waiting[rank]);
    }
  }
  __syncthreads();
}

// The skipper waits in the same function as the others, and only its caller tells it apart.
__device__ void collect_results(Board *board, int rank)
{
  __syncthreads();
  if (threadIdx.x == 0)
    wait_until_set(&board->released[rank], &board->is_waiting[rank]);
  __syncthreads();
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
  board_on_host = board;
  void *on_device;
  CHECK(hipHostRegister(board, sizeof *board, hipHostRegisterMapped));
  CHECK(hipHostGetDevicePointer(&on_device, board, 0));
  exchange<<<1, ITEMS>>>(static_cast<Board *>(on_device), rank);
  await(board->is_waiting[rank]);
  printf("rank %d waits in process %d\n", rank, getpid());
  fflush(stdout);
  finish_kernels();
  printf("rank %d is done%s\n", rank, rank == board->skipper ? ", and was the skipper" : "");
}

static void set_up(Board *board, const char *skipper)
{
  memset(static_cast<void *>(board), 0, sizeof *board);
  board->skipper = skipper ? atoi(skipper) : RANKS - 1;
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
    set_up(board, argv[1]);
  MPI_Barrier(MPI_COMM_WORLD);
  run_rank(board, rank);
  MPI_Finalize();
  return 0;
}
#else
int main(int, char **argv)
{
  void *memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return perror("mmap"), 1;
  set_up(static_cast<Board *>(memory), argv[1]);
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
