import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.math.*;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.time.format.*;
import java.util.*;
import org.apache.kafka.connect.data.*;
import org.apache.kafka.connect.json.JsonConverter;

/** Reads a message from each line, and answers with what JsonConverter made of it. */
public class Read {
  public static void main(String[] args) throws IOException {
    var wrapped = new JsonConverter();
    wrapped.configure(Map.of(), false);
    var bare = new JsonConverter();
    bare.configure(Map.of("schemas.enable", "false"), false);
    var json = new ObjectMapper();
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (var out = new BufferedOutputStream(System.out)) {
      for (String line; (line = in.readLine()) != null; ) {
        var answer = new HashMap<String, Object>();
        try {
          var converter = line.startsWith("{\"schema\":") ? wrapped : bare;
          var read = converter.toConnectData("topic", line.getBytes(StandardCharsets.UTF_8));
          if (read.schema() != null) {
            ConnectSchema.validateValue(read.schema(), read.value());
            answer.put("name", read.schema().name());
          }
          answer.put("fields", show(read.schema(), read.value()));
        } catch (RuntimeException e) {
          answer.put("error", e.toString());
        }
        out.write(json.writeValueAsBytes(answer));
        out.write('\n');
      }
    }
  }

  static Object show(Schema schema, Object value) {
    String name = schema == null || schema.name() == null ? "" : schema.name().replace("io.debezium.", "");
    var fields = new HashMap<Object, Object>();
    if (value == null) {
      return null;
    } else if (value instanceof Map<?, ?> map) {
      map.forEach((key, member) -> fields.put(key, show(null, member)));
      return fields;
    } else if (value instanceof Struct struct && name.equals("data.VariableScaleDecimal")) {
      return new BigDecimal(new BigInteger(struct.getBytes("value")), struct.getInt32("scale")).toPlainString();
    } else if (value instanceof Struct struct) {
      schema.fields().forEach(field -> fields.put(field.name(), show(field.schema(), struct.get(field))));
      return fields;
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    } else if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    }
    var local = DateTimeFormatter.ISO_LOCAL_DATE_TIME;
    var epoch = LocalDateTime.of(1970, 1, 1, 0, 0);
    try {
      return switch (name) {
        case "time.Timestamp" -> local.format(epoch.plus(Duration.ofMillis((Long) value)));
        case "time.MicroTimestamp" -> local.format(epoch.plus(Duration.ofNanos(1000).multipliedBy((Long) value)));
        case "time.NanoTimestamp" -> local.format(epoch.plusNanos((Long) value));
        case "time.IsoTimestamp" -> local.format(OffsetDateTime.parse((String) value).withOffsetSameInstant(ZoneOffset.UTC));
        case "time.ZonedTimestamp" -> {
          var moment = OffsetDateTime.parse((String) value);
          yield local.format(moment) + DateTimeFormatter.ofPattern("xxx").format(moment);
        }
        default -> value.toString();
      };
    } catch (DateTimeParseException e) {
      return "not a time to Java: " + value;
    }
  }
}
