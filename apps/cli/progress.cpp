#include "progress.hpp"

#include <indicators/progress_bar.hpp>
#include <iostream>
#include <memory>

#include "base/file.hpp"
#include "console.hpp"

namespace muster::cli {

std::function<void(size_t, size_t)> progress_bar() {
  if (!is_terminal(2)) return {};
  namespace option = indicators::option;
  auto bar = std::make_shared<indicators::ProgressBar>(option::BarWidth{30}, option::ShowElapsedTime{true},
                                                       option::ShowRemainingTime{true}, option::Stream{std::cerr});
  return [bar](size_t done, size_t total) {
    if (done < total && done > 1 && done % (total / 500 + 1) != 0) return;
    bar->set_option(option::MaxProgress{total});
    bar->set_option(option::PostfixText{grouped(done) + " of " + counted(total, "file")});
    bar->set_progress(done);
  };
}

}  // namespace muster::cli
