#include "report/exhibit.h"

#include "report/html/pictures.h"
#include "report/html/trace_page.h"

namespace patlab::report {

Exhibit::Exhibit(const std::vector<loop::CaseResult>& runs, const detect::Settings& settings)
    : run_(read_run(runs.front().folder)), observed_(observe(run_, settings)) {
  if (runs.size() > 1 && runs.back().diagnosis)
    twin_ = observe_beside(observed_, read_run(runs.back().folder), settings);
}

Json Exhibit::picture() const {
  const std::string& subject = run_.planted.what.pattern;
  if (judge::find_examiner(subject) != nullptr) return {};
  return pattern_picture(subject, observed_, twin_ ? &*twin_ : nullptr, kFullDetail);
}

std::string Exhibit::html() const {
  return to_html({trace_page(run_.title(), &run_, observed_, twin_ ? &*twin_ : nullptr)});
}

}  // namespace patlab::report
