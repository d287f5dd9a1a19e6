// The medians of small squares, by the networks of window/network.c, which explains them. Here the
// compiler builds them, so that every list lies in registers and what is forgotten costs nothing.
//
// A thread takes a few windows, one below the other, and the lanes of a warp take neighbouring
// columns. Their loads overlap, which the L1 cache absorbs.
#include "sort/cuda/network.cuh"
#include "window/cuda/window.cuh"

namespace bty {
namespace {

constexpr int THREADS = 128;

// Larger squares leave registers for fewer windows.
__host__ __device__ constexpr int windows_for(int width, int size) {
    const int words = width * (size == 8 ? 2 : 1);
    return words <= 3 ? 16 : words <= 6 ? 8 : 4;
}

template <class Word, int N>
struct Run {
    Word at[N > 0 ? N : 1];

    template <int First, int Count, int Step = 1>
    __device__ __forceinline__ Run<Word, Count> take() const {
        Run<Word, Count> part = {};
        if constexpr (Count > 0) {
#pragma unroll
            for (int i = 0; i < Count; i++)
                part.at[i] = at[First + i * Step];
        }
        return part;
    }
};

// Batcher's odd-even merge.
template <class Word, int M, int N>
__device__ __forceinline__ Run<Word, M + N> merge_runs(Run<Word, M> a, Run<Word, N> b) {
    if constexpr (M == 0) {
        return b;
    } else if constexpr (N == 0) {
        return a;
    } else if constexpr (M == 1 && N == 1) {
        exchange(a.at[0], b.at[0]);
        return {{a.at[0], b.at[0]}};
    } else {
        constexpr int ODDS = M / 2 + N / 2;
        const auto evens =
            merge_runs(a.template take<0, (M + 1) / 2, 2>(), b.template take<0, (N + 1) / 2, 2>());
        const auto odds =
            merge_runs(a.template take<1, M / 2, 2>(), b.template take<1, N / 2, 2>());
        Run<Word, M + N> all;
#pragma unroll
        for (int i = 0; i < M + N; i++)
            all.at[i] = i % 2 && i / 2 < ODDS ? odds.at[i / 2] : evens.at[(i + 1) / 2];
#pragma unroll
        for (int i = 1; i < M + N - 1; i += 2)
            exchange(all.at[i], all.at[i + 1]);
        return all;
    }
}

template <class Word, int Width, int Windows>
class Medians {
    static constexpr int RANK = Width * Width / 2, GROUP = Width == 3 ? 2 : 4;

    // Of so many elements of a window in ascending order, those that can still be its median.
    template <int Seen>
    struct List {
        static constexpr int BEGIN = Seen > RANK + 1 ? Seen - RANK - 1 : 0;
        static constexpr int END = Seen > RANK ? RANK + 1 : Seen;
        Run<Word, END - BEGIN> run;
    };

  public:
    Run<Word, Width> rows[Windows + Width - 1]; // each sorted
    Word results[Windows];

    template <int First = 0>
    __device__ __forceinline__ void select_all() {
        select<First, GROUP>(merge_rows<First + GROUP - 1, Width - GROUP + 1>());
        if constexpr (First + GROUP < Windows)
            select_all<First + GROUP>();
    }

  private:
    template <int A, int B>
    __device__ __forceinline__ static List<A + B> merge(const List<A> &a, const List<B> &b) {
        using Both = List<A + B>;
        constexpr int FORGOTTEN = List<A>::BEGIN + List<B>::BEGIN;
        return {merge_runs(a.run, b.run)
                    .template take<Both::BEGIN - FORGOTTEN, Both::END - Both::BEGIN>()};
    }

    template <int First, int Count>
    __device__ __forceinline__ List<Count * Width> merge_rows() const {
        if constexpr (Count == 1) {
            return {rows[First]};
        } else {
            constexpr int HEAD = power_below(Count);
            return merge(merge_rows<First, HEAD>(), merge_rows<First + HEAD, Count - HEAD>());
        }
    }

    // `core` has the rows that these windows all hold.
    template <int First, int Count, int Seen>
    __device__ __forceinline__ void select(const List<Seen> &core) {
        if constexpr (Count == 1) {
            results[First] = core.run.at[0];
        } else {
            constexpr int HALF = Count / 2;
            select<First, HALF>(merge(core, merge_rows<First + HALF - 1, HALF>()));
            select<First + HALF, HALF>(merge(core, merge_rows<First + Width, HALF>()));
        }
    }
};

// Where a tile's rows or its columns lie. Those of the constant have their bit set in `outside`.
template <int N>
struct Offsets {
    int64_t at[N];
    uint32_t outside = 0;

    __device__ __forceinline__ Offsets(const WindowTiles &tiles, const Corner &corner, int side) {
        const bty_window_dim &dim = tiles.sides[side];
        const int64_t first = corner.index[side] - dim.lead;
#pragma unroll
        for (int i = 0; i < N; i++)
            at[i] = first * dim.stride + i * dim.stride;
        if (first >= 0 && first + N <= dim.length)
            return;
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int64_t index = tiles.index_at(corner, side, i);
            at[i] = index < 0 ? 0 : index * dim.stride;
            outside |= uint32_t(index < 0) << i;
        }
    }
};

template <int Size, int Width>
__global__ void __launch_bounds__(THREADS) find_medians(const __grid_constant__ WindowTiles tiles) {
    using Word = WordFor<Size>;
    using Element = ElementOf<Size>;
    constexpr int WINDOWS = windows_for(Width, Size), ROWS = WINDOWS + Width - 1;
    if (grid_index() >= tiles.count)
        return;
    const Corner corner = tiles.corner_of(grid_index());
    const Offsets<ROWS> down(tiles, corner, 1);
    const Offsets<Width> across(tiles, corner, 2);
    Medians<Word, Width, WINDOWS> medians;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (int i = 0; i < Width; i++)
            medians.rows[row].at[i] = __ldg(
                reinterpret_cast<const Element *>(corner.image + down.at[row] + across.at[i]));
    if (down.outside | across.outside) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
#pragma unroll
            for (int i = 0; i < Width; i++)
                if ((down.outside >> row | across.outside >> i) & 1)
                    medians.rows[row].at[i] = Word(tiles.constant);
    }
#pragma unroll
    for (auto &row : medians.rows) {
#pragma unroll
        for (Word &word : row.at)
            word = tiles.coding.loose_key_of(word);
        sort_registers(row.at);
    }
    medians.select_all();
    const int64_t left = tiles.sides[1].length - corner.index[1];
#pragma unroll
    for (int i = 0; i < WINDOWS; i++)
        if (i < left)
            *reinterpret_cast<Element *>(corner.out + i * tiles.sides[1].out_stride) =
                Element(tiles.coding.element_of(medians.results[i]));
}

using Kernel = void (*)(WindowTiles);

Kernel kernel_for(int width, int size) {
    return with_size(size, [&](auto bytes) -> Kernel {
        if constexpr (bytes() < 8)
            if (width == 9)
                return find_medians<bytes(), 9>;
        return width == 3   ? find_medians<bytes(), 3>
               : width == 5 ? find_medians<bytes(), 5>
               : width == 7 ? find_medians<bytes(), 7>
                            : nullptr;
    });
}

} // namespace

int median_windows(int width, int size) {
    return kernel_for(width, size) ? windows_for(width, size) : 0;
}

bty_status filter_medians(bty_context *context, const WindowTiles &tiles) {
    return queue(context, kernel_for(int(tiles.sides[2].size), tiles.size),
                 {int(bty_divide_up(tiles.count, THREADS)), THREADS, 0}, tiles, "finding medians");
}

} // namespace bty
