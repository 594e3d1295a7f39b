#include "optimizer/options.hpp"

#include <cmath>

#include "base/error.hpp"

namespace muster::optimizer {
namespace {

template <class T>
void check_range(const OptionInfo& info, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (static_cast<double>(value) >= info.least && static_cast<double>(value) <= info.most) return;
    if (std::isinf(info.most)) fail("{} must be at least {}", info.flag, info.least);
    fail("{} must be from {} to {}", info.flag, info.least, info.most);
  } else if constexpr (std::is_same_v<T, Distance>) {
    check_range(info, value.amount);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) check_range(info, *value);
  }
}

template <class T>
Hash hash_value(const T& value) {
  return hash_of(value);
}

Hash hash_value(const Distance& value) { return hash_of(value.amount, value.unit); }

template <class T>
Hash hash_value(const std::optional<T>& value) {
  return value ? hash_of(true, hash_value(*value)) : 0;
}

Hash hash_value(const std::vector<std::string>& values) {
  Hash hash = 0;
  for (const std::string& value : values) hash = mix(hash, value);
  return hash;
}

}  // namespace

void check_options(const Options& options) {
  for_each_option(options, [](const OptionInfo& info, const auto& value) { check_range(info, value); });
  if (options.properties.empty() && !options.properties_key.empty()) fail("--properties-key needs --properties");
  if (options.shard_count == 0 || options.shard > options.shard_count) fail("--shard must be K/N, with K from 1 to N");
}

Hash fingerprint(const Options& options) {
  Hash hash = hash_of(MUSTER_VERSION);
  for_each_option(options, [&](const OptionInfo&, const auto& value) { hash = mix(hash, hash_value(value)); });
  return hash;
}

}  // namespace muster::optimizer
