// muster with its renderer. The plain program starts this one for the commands that draw.

#include "viewer/shows.hpp"

int main(int count, char** arguments) {
  return muster::cli::run(count, arguments, {muster::viewer::show_battle, muster::viewer::show_model});
}
