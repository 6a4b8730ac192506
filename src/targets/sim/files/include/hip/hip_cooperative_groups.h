// Cooperative groups: the grid, the work-group, and tiles of a wave.
#pragma once

#include "hip_runtime.h"

extern "C" {
bool hipsim_is_cooperative();
void hipsim_wait_for_grid();
}

namespace cooperative_groups {

class thread_group {
public:
  enum class Kind { grid, block, tile };
  thread_group(Kind kind, unsigned count, unsigned rank) : kind(kind), count(count), rank(rank) {}

  unsigned size() const { return count; }
  unsigned num_threads() const { return count; }
  unsigned thread_rank() const { return rank; }
  bool is_valid() const { return kind != Kind::grid || hipsim_is_cooperative(); }

  void sync() const
  {
    if (kind == Kind::tile)
      return __syncwarp();
    __syncthreads();
    if (kind != Kind::grid)
      return;
    if (!threadIdx.x && !threadIdx.y && !threadIdx.z)
      hipsim_wait_for_grid();
    __syncthreads();
  }

protected:
  static unsigned volume(uint3 size) { return size.x * size.y * size.z; }
  static unsigned flatten(uint3 at, uint3 size) { return (at.z * size.y + at.y) * size.x + at.x; }

private:
  Kind kind;
  unsigned count, rank;
};

struct thread_block : thread_group {
  thread_block() : thread_group(Kind::block, volume(blockDim), flatten(threadIdx, blockDim)) {}
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
};

struct grid_group : thread_group {
  grid_group()
      : thread_group(Kind::grid, volume(gridDim) * volume(blockDim),
                     flatten(blockIdx, gridDim) * volume(blockDim) + flatten(threadIdx, blockDim)) {}
  static dim3 group_dim() { return gridDim; }
};

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public thread_group {
  static_assert(Size && Size <= 64 && !(Size & (Size - 1)), "a tile is a power of 2 within a wave");

public:
  explicit thread_block_tile(const thread_group &parent)
      : thread_group(Kind::tile, Size, parent.thread_rank() % Size),
        index(parent.thread_rank() / Size), tiles((parent.size() + Size - 1) / Size)
  {
    assert(int(Size) <= warpSize);
  }

  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
  unsigned meta_group_rank() const { return index; }
  unsigned meta_group_size() const { return tiles; }

  template <class T> T shfl(T value, int source) const { return __shfl(value, source, Size); }
  template <class T> T shfl_up(T value, unsigned delta) const { return __shfl_up(value, delta, Size); }
  template <class T> T shfl_down(T value, unsigned delta) const
  {
    return __shfl_down(value, delta, Size);
  }
  template <class T> T shfl_xor(T value, unsigned mask) const { return __shfl_xor(value, mask, Size); }
  unsigned long long ballot(int predicate) const
  {
    return __ballot(predicate) >> (__lane_id() - thread_rank()) & ~0ull >> (64 - Size);
  }
  int any(int predicate) const { return ballot(predicate) != 0; }
  int all(int predicate) const { return ballot(!predicate) == 0; }

private:
  unsigned index, tiles;
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
public:
  explicit thread_block_tile(const Parent &parent)
      : thread_block_tile<Size>(static_cast<const thread_group &>(parent)) {}
};

inline grid_group this_grid() { return {}; }
inline thread_block this_thread_block() { return {}; }
inline thread_group this_thread() { return {thread_group::Kind::tile, 1, 0}; }

inline thread_group tiled_partition(const thread_group &parent, unsigned size)
{
  assert(size && int(size) <= warpSize && !(size & (size - 1)));
  return {thread_group::Kind::tile, size, parent.thread_rank() % size};
}
template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent &parent)
{
  return thread_block_tile<Size, Parent>(parent);
}

template <class Group> unsigned group_size(const Group &group) { return group.size(); }
template <class Group> unsigned thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> void sync(const Group &group) { group.sync(); }

} // namespace cooperative_groups
