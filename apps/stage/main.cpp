// muster with its renderer. The plain program starts this one for the commands that draw.

#include "stage/shows.hpp"

int main(int count, char** arguments) {
  return muster::cli::run(count, arguments, {muster::stage::show_battle, muster::stage::show_model});
}
