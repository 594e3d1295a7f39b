#pragma once

#include "muster/verify.hpp"
#include "verifier/shading.hpp"

namespace muster::verifier {

/// Compares every scene and clip of two documents. Pictures, if asked for, are named after `picture_stem`.
Verdict compare(const Subject& first_subject, const Subject& second_subject, const VerifyOptions& options,
                const std::string& picture_stem);

void add_difference(Verdict& verdict, std::string kind, std::string object, std::string detail);

/// Adds one file's verdict to that of a whole tileset or folder.
void add_verdict(Verdict& total, Verdict part, const std::string& file);

}  // namespace muster::verifier
