#include "audit_output.hpp"
#include "audit_page.hpp"
#include "base/json.hpp"

namespace muster::cli {

std::string audit_html(const Audit& audit) {
  const std::string data =
      "{\"audit\":" + audit_json(audit, {}) + ",\"findings\":" + Json::array_of(uniform_findings(audit)).dump() + "}";
  constexpr std::string_view kMarker = "@AUDIT@";
  const size_t marker = kAuditPage.find(kMarker);
  std::string page(kAuditPage.substr(0, marker));
  // With no "<" in the data, no name can close the script element.
  for (const char c : data) page += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return page.append(kAuditPage.substr(marker + kMarker.size()));
}

}  // namespace muster::cli
