#include "report/html/html.h"

#include "report/html/document.h"
#include "report/html/pictures.h"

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

}  // namespace patlab::report
