#include "base/json.h"
#include "base/table.h"
#include "cli/command.h"
#include "guest/health.h"

namespace patlab::cli {
namespace {

class Doctor final : public Command {
 public:
  Options options() override { return {json_option(json_)}; }

  int run() override {
    Json list = Json::array();
    Table table({"PART", "WORKS", "DETAIL"});
    for (const auto& [name, available, detail, fix] : guest::examine_machine()) {
      list.push_back({{"name", name}, {"available", available}, {"detail", detail}, {"fix", fix}});
      table.add({name, available ? "yes" : "no", detail});
      if (!fix.empty()) table.add({"", "", "fix: " + fix});
    }
    print(json_ ? json_document({{"abilities", list}})
                : table.text() +
                      "\n`check`, `run` and `record --vm` need only guest, recording and counters. Reading "
                      "traces needs "
                      "none.\n");
    return kDone;
  }

 private:
  bool json_ = false;
};

const Registration<Doctor> kCommand("doctor", "Show what this machine can and cannot run, and the fix");

}  // namespace
}  // namespace patlab::cli
