#include "solvers/spread/numbering.hpp"

#include <algorithm>
#include <numeric>

namespace stipple::detail {

numbering::numbering(std::shared_ptr<team> all, int64_t own_count)
    : ranks(std::move(all)), starts_(ranks->gather_all(own_count)) {
  starts_.push_back(0);
  std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), int64_t{0});
}

int numbering::owner_of(int64_t number) const {
  return static_cast<int>(place_among(starts_, number + 1) - 1);
}

mail<int64_t> numbering::requests_for(std::span<const int64_t> numbers) const {
  mail<int64_t> requests;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const int owner = owner_of(*next);
    std::vector<int64_t>& indices = requests[owner];
    for (; next != numbers.end() && *next < starts_[owner + 1]; ++next) {
      indices.push_back(*next - starts_[owner]);
    }
  }
  return ranks->exchange(std::move(requests));
}

void make_distinct(std::vector<int64_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
}

int64_t place_among(std::span<const int64_t> numbers, int64_t number) {
  return std::ranges::lower_bound(numbers, number) - numbers.begin();
}

}  // namespace stipple::detail
