#include "report/html/html.h"

#include "loop/check.h"
#include "report/html/pictures.h"
#include "report/html/trace_page.h"

namespace patlab::report {

std::string timeline_html(const trace::Trace& trace, std::string_view title) {
  const Observed observed = observe_blindly(trace);
  Page page("timeline", title);
  for (const analysis::Survey& host : observed.hosts) {
    Json picture = overview_picture(observed, host, 2 * kFullDetail / observed.hosts.size());
    if (!picture.is_null()) page.picture(std::move(picture));
  }
  return to_html({page});
}

std::string run_html(const std::filesystem::path& run, const std::filesystem::path& control) {
  return to_html(
      {run_page(read_run(run), control.empty() ? std::nullopt : std::optional(read_run(control)))});
}

std::string pattern_html(const std::string& pattern, const std::string& form) {
  loop::CaseFilter filter{{pattern}, {"induced"}};
  if (!form.empty()) filter.forms = {form};
  const judge::Case wanted = loop::select_cases(judge::Oracles(), filter).front();
  const judge::Corpus corpus(judge::shipped_corpus());
  return to_html({run_page(unpack_run(corpus, wanted), unpack_control(corpus, wanted))});
}

}  // namespace patlab::report
