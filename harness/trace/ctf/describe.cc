// How CTF events look to the rest of patlab.
#include <algorithm>
#include <bit>

#include "base/error.h"
#include "trace/ctf/program.h"

namespace patlab::trace::ctf {
namespace {

using Shape = Type::Shape;

void describe_field(const Schema& schema, const Type& type, Field& field) {
  field.hex = type.hex;
  if (type.is_integer()) {
    field.kind = type.is_signed ? Field::Kind::kSigned : Field::Kind::kUnsigned;
  } else if (type.shape == Shape::kFloat) {
    field.kind = Field::Kind::kFloat;
  } else if (is_text(type)) {
    field.kind = Field::Kind::kText;
  } else if (is_plain_array(schema, type)) {
    field.kind = Field::Kind::kBytes;
    field.element_size = static_cast<int>(type.element->bits / 8);
    field.signed_elements = type.element->is_signed;
    field.hex = type.element->hex;
  } else {
    field.kind = Field::Kind::kCompound;
  }
}

}  // namespace

bool is_text(const Type& type) {
  return type.shape == Shape::kString ||
         (type.shape == Shape::kArray && type.element->shape == Shape::kInteger &&
          type.element->is_character && type.element->bits == 8 && type.element->align <= 8);
}

bool is_plain_array(const Schema& schema, const Type& type) {
  if (type.shape != Shape::kArray || type.element->shape != Shape::kInteger) return false;
  const Type& element = *type.element;
  return element.bits >= 8 && std::has_single_bit(element.bits) && element.align <= element.bits &&
         (element.bits == 8 || !schema.is_big_endian(element));
}

const StreamClass& stream_of(const Schema& schema, const EventClass& event) {
  if (!event.stream && schema.streams.size() == 1) return schema.streams[0];
  const auto found = std::ranges::find(schema.streams, event.stream.value_or(0), &StreamClass::id);
  if (found == schema.streams.end()) fail("event '{}' belongs to a stream that is not declared", event.name);
  return *found;
}

EventType describe(const Schema& schema, const EventClass& event) {
  // How perf's converter and our writer mark context that they put into the payload.
  const std::string_view mark = schema.setting("tracer_name") == "perf"    ? "perf_"
                                : schema.setting("written_by") == "patlab" ? "context_"
                                                                           : "";
  EventType described{.name = std::string(event.name)};
  const auto add = [&](const Type* scope, bool context) {
    if (scope == nullptr) return;
    if (scope->shape != Shape::kStruct) fail("event '{}' has fields outside a structure", event.name);
    described.fields.reserve(described.fields.size() + scope->members.size());
    for (const Member& member : scope->members) {
      std::string_view name = schema.shown(member.name);
      const bool marked = !mark.empty() && name.starts_with(mark);
      if (marked) name.remove_prefix(mark.size());
      Field& field = described.fields.emplace_back();
      if (context || marked) field.name = "context.";
      field.name += name;
      describe_field(schema, *member.type, field);
    }
  };
  add(stream_of(schema, event).common_context, true);
  add(event.context, true);
  add(event.payload, false);
  return described;
}

}  // namespace patlab::trace::ctf
