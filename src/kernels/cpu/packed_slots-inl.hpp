// Decoding the slots of packed slices as vectors. For a slot, each class returns a function from a
// lane to the vector that starts there, and says how many cache `lines` a slot may take. Highway
// includes this once for each instruction set.
#if defined(STIPPLE_PACKED_SLOTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STIPPLE_PACKED_SLOTS_INL
#undef STIPPLE_PACKED_SLOTS_INL
#else
#define STIPPLE_PACKED_SLOTS_INL
#endif

#include "core/packed_format.hpp"
#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Also the words that a slot of such codes takes.
template <class Code>
inline constexpr std::ptrdiff_t bits_in = 8 * sizeof(Code);

using namespace packed;

/// One code of any width in each lane's stream.
class bit_codes {
 public:
  HWY_INLINE bit_codes(const uint32_t* stream, uint32_t position, uint32_t width)
      : words_(stream + (position & ~31U)), shift_(position % 32), mask_(low_bits(~0U, width)) {}

  template <class Tag>
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> at(Tag d, int lane) const {
    // A code that starts a word has no bits in the next one, which cannot be shifted out in full.
    const auto high = hn::LoadU(d, words_ + (shift_ == 0 ? 0 : lanes) + lane)
                      << hn::Set(d, (32 - shift_) % 32);
    return hn::And(hn::Or(hn::LoadU(d, words_ + lane) >> hn::Set(d, shift_), high),
                   hn::Set(d, mask_));
  }

 private:
  const uint32_t* words_;
  uint32_t shift_;
  uint32_t mask_;
};

/// Elements chosen by codes that lie side by side.
template <class T, class Code>
struct coded_elements {
  const T* origin;
  const Code* codes;

  HWY_INLINE coded_elements(const T* first, const uint32_t* field)
      : origin(first), codes(reinterpret_cast<const Code*>(field)) {
    // Otherwise the compiler adds the origin's offset to every code.
    asm("" : "+r"(origin));
  }

  HWY_INLINE values_of<T> operator()(int lane) const {
    return values_of<T>::gather(origin, codes + lane);
  }
};

template <class T>
struct consecutive_elements {
  const T* first;

  HWY_INLINE values_of<T> operator()(int lane) const { return values_of<T>::load(first + lane); }
};

template <class T, class Code>
class gathered_factors {
 public:
  static constexpr int lines = sizeof(Code) > 2 ? 3 : 2;

  HWY_INLINE gathered_factors(const pattern_tile& tile, const slice& in, const T* x)
      : header_(tile.headers() + in.first_slot),
        field_(tile.stream() + in.position + in.row_bits + in.mask_bits()),
        x_(x + in.first_row) {}

  HWY_INLINE coded_elements<T, Code> next_slot() {
    return {x_ + static_cast<int32_t>(column_header{*header_++}.base()),
            std::exchange(field_, field_ + bits_in<Code>)};
  }

 private:
  const uint32_t* header_;
  const uint32_t* field_;
  const T* x_;
};

template <class T>
class diagonal_factors {
 public:
  static constexpr int lines = 1;

  /// `edge` is room for a slot whose holes lie outside x.
  HWY_INLINE diagonal_factors(const pattern_tile& tile, const slice& in, const T* x, int64_t size,
                              T* edge)
      : header_(tile.headers() + in.first_slot),
        column_(in.first_row),
        x_(x),
        size_(size),
        edge_(edge) {}

  HWY_INLINE consecutive_elements<T> next_slot() {
    column_ += static_cast<int32_t>(column_header{*header_++}.base());
    if (HWY_LIKELY(column_ >= 0 && column_ + lanes <= size_)) {
      return {x_ + column_};
    }
    HWY_UNROLL(1)
    for (int lane = 0; lane < lanes; ++lane) {
      edge_[lane] = is_inside(column_ + lane, 0, size_) ? x_[column_ + lane] : T{};
    }
    return {edge_};
  }

 private:
  const uint32_t* header_;
  int64_t column_;
  const T* x_;
  int64_t size_;
  T* edge_;
};

/// The sections of a tile's values.
template <class T>
struct value_sections {
  const uint32_t* headers;
  const uint32_t* stream;
  const uint32_t* whole_words;

  [[nodiscard]] HWY_INLINE const T* whole_values() const {
    return reinterpret_cast<const T*>(whole_words);
  }
};

template <class T>
struct plain_values : value_sections<T> {
  static constexpr int lines = sizeof(T) / 2;

  [[nodiscard]] HWY_INLINE consecutive_elements<T> at_slot(int64_t slot) const {
    return {this->whole_values() + slot * lanes};
  }
};

template <class T>
struct uniform_values : value_sections<T> {
  static constexpr int lines = 1;

  [[nodiscard]] HWY_INLINE auto at_slot(int64_t slot) const {
    return [value = this->whole_values()[table_header{this->headers[slot]}.base()]](int /*lane*/)
               HWY_ATTR { return values_of<T>::broadcast(value); };
  }
};

template <class T, class Code>
struct table_values : value_sections<T> {
  static constexpr int lines = sizeof(T) / 2;

  [[nodiscard]] HWY_INLINE coded_elements<T, Code> at_slot(int64_t slot) const {
    return {this->whole_values() + table_header{this->headers[slot]}.base(),
            this->stream + slot * bits_in<Code>};
  }
};

/// A slot is decoded whole, since its top words fill half as many registers as doubles do.
template <class T>
struct raw_values : value_sections<T> {
  using vector = values_of<T>;
  using real = real_t<T>;
  static constexpr int lines = sizeof(T) / 2;

  struct decoded {
    HWY_ALIGN uint32_t words[parts_in<T>][lanes * words_in<real>];

    HWY_INLINE vector operator()(int lane) const {
      constexpr hn::Repartition<uint32_t, typename vector::tag> d;
      const auto part = [&](int which) HWY_ATTR {
        if constexpr (vector::size == 1) {
          real value;
          memcpy(&value, words[which] + lane * words_in<real>, sizeof value);
          return hn::Set(vector::d, value);
        } else {
          return hn::BitCast(vector::d, hn::Load(d, words[which] + lane * words_in<real>));
        }
      };
      return {part(0), part(parts_in<T> - 1)};
    }
  };

  [[nodiscard]] HWY_INLINE decoded at_slot(int64_t slot) const {
    constexpr hn::CappedTag<uint32_t, lanes> d;
    decoded result;
    for (int part = 0; part < parts_in<T>; ++part) {
      const int64_t plane = slot * parts_in<T> + part;
      const raw_header header{this->headers[plane]};
      const bit_codes codes(this->stream, header.word & position_mask, header.width());
      HWY_UNROLL(4)
      for (int lane = 0; lane < lanes; lane += static_cast<int>(hn::MaxLanes(d))) {
        const auto top = hn::RotateRight<1>(hn::Add(codes.at(d, lane), hn::Set(d, header.base())));
        if constexpr (words_in<real> == 1) {
          hn::Store(top, d, result.words[part] + lane);
        } else {
          hn::StoreInterleaved2(hn::LoadU(d, this->whole_words + plane * lanes + lane), top, d,
                                result.words[part] + 2 * lane);
        }
      }
    }
    return result;
  }
};

/// Calls `body` with the class that suits the tile.
template <class T, class Body>
HWY_INLINE void with_slot_values(const value_tile& values, const Body& body) {
  const value_sections<T> sections{values.headers(), values.stream(), values.whole_words()};
  if (values.coding == value_coding::plain) {
    body(plain_values<T>{sections});
  } else if (values.coding == value_coding::raw) {
    body(raw_values<T>{sections});
  } else if (values.coding == value_coding::uniform) {
    body(uniform_values<T>{sections});
  } else if (table_header{values.headers()[0]}.width() == 8) {
    body(table_values<T, std::uint8_t>{sections});
  } else {
    body(table_values<T, std::uint16_t>{sections});
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
