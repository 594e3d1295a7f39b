#include "progress.hpp"

#include <chrono>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <memory>

#include "base/file.hpp"
#include "console.hpp"

namespace muster::cli {

namespace {

namespace option = indicators::option;

std::shared_ptr<indicators::ProgressBar> make_bar() {
  return std::make_shared<indicators::ProgressBar>(option::BarWidth{30}, option::ShowElapsedTime{true},
                                                   option::ShowRemainingTime{true}, option::Stream{std::cerr});
}

}  // namespace

std::function<void(size_t, size_t)> texture_progress_bar() {
  if (!is_terminal(2)) return {};
  using Clock = std::chrono::steady_clock;
  return [bar = std::shared_ptr<indicators::ProgressBar>(), next = Clock::now() + std::chrono::seconds(1)](
             size_t done, size_t total) mutable {
    if (done == total ? !bar : Clock::now() < next) return;
    next = Clock::now() + std::chrono::milliseconds(100);
    if (!bar) bar = make_bar();
    bar->set_option(option::MaxProgress{total});
    bar->set_option(option::PostfixText{"encoding textures"});
    bar->set_progress(done);
    if (done == total) bar.reset();
  };
}

std::function<void(size_t, size_t)> progress_bar() {
  if (!is_terminal(2)) return {};
  return [bar = make_bar()](size_t done, size_t total) {
    if (done < total && done > 1 && done % (total / 500 + 1) != 0) return;
    bar->set_option(option::MaxProgress{total});
    bar->set_option(option::PostfixText{grouped(done) + " of " + counted(total, "file")});
    bar->set_progress(done);
  };
}

}  // namespace muster::cli
