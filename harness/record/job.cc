#include "record/job.h"

#include "base/json.h"

namespace patlab::record {

void to_json(Json& json, const Job& job) {
  json = {{"pattern", job.pattern},
          {"variant", job.variant},
          {"form", job.form},
          {"seed", job.seed},
          {"parameters", job.parameters},
          {"modules", job.modules},
          {"programs", job.programs},
          {"tracers", job.tracers},
          {"min_cpus", job.min_cpus},
          {"plan", job.plan},
          {"deadline_ns", job.deadline},
          {"with", job.with_json},
          {"small_buffers", job.small_buffers},
          {"adaptation", job.adaptation_json}};
}

void from_json(const Json& json, Job& job) {
  json.at("pattern").get_to(job.pattern);
  json.at("variant").get_to(job.variant);
  json.at("form").get_to(job.form);
  json.at("seed").get_to(job.seed);
  json.at("parameters").get_to(job.parameters);
  json.at("modules").get_to(job.modules);
  json.at("programs").get_to(job.programs);
  json.at("tracers").get_to(job.tracers);
  json.at("min_cpus").get_to(job.min_cpus);
  json.at("plan").get_to(job.plan);
  json.at("deadline_ns").get_to(job.deadline);
  json.at("with").get_to(job.with_json);
  json.at("small_buffers").get_to(job.small_buffers);
  json.at("adaptation").get_to(job.adaptation_json);
}

void to_json(Json& json, const Errand& errand) {
  json = {{"argv", errand.argv},
          {"directory", errand.directory},
          {"environment", errand.environment},
          {"modules", errand.modules},
          {"preload", errand.preload},
          {"snapshot", errand.snapshot},
          {"pid", errand.pid},
          {"output_fd", errand.output_fd},
          {"duration_ns", errand.duration},
          {"adaptation", errand.adaptation_json}};
  if (errand.plan) json["plan"] = *errand.plan;
}

void from_json(const Json& json, Errand& errand) {
  json.at("argv").get_to(errand.argv);
  json.at("directory").get_to(errand.directory);
  json.at("environment").get_to(errand.environment);
  json.at("modules").get_to(errand.modules);
  json.at("preload").get_to(errand.preload);
  json.at("snapshot").get_to(errand.snapshot);
  json.at("pid").get_to(errand.pid);
  json.at("output_fd").get_to(errand.output_fd);
  json.at("duration_ns").get_to(errand.duration);
  json.at("adaptation").get_to(errand.adaptation_json);
  if (json.contains("plan")) errand.plan = json.at("plan").get<Plan>();
}

}  // namespace patlab::record
