import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.util.*;
import org.apache.avro.*;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.*;
import org.apache.avro.io.*;

/** Answers each line of JSON on standard input with one on standard output. */
public class Check {
    static final GenericData DATA = new GenericData();

    public static void main(String[] args) throws IOException {
        DATA.addLogicalTypeConversion(new Conversions.DecimalConversion());
        DATA.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
        DATA.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
        DATA.addLogicalTypeConversion(new TimeConversions.LocalTimestampMillisConversion());
        DATA.addLogicalTypeConversion(new TimeConversions.LocalTimestampMicrosConversion());
        ObjectMapper json = new ObjectMapper();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = in.readLine()) != null; ) {
            Map<String, Object> answer = new HashMap<>();
            try {
                answer.put("Result", answer(json.readTree(line)));
            } catch (Exception e) {
                answer.put("Error", e.toString());
            }
            System.out.write(json.writeValueAsBytes(answer));
            System.out.println();
        }
    }

    static Object answer(JsonNode request) throws IOException {
        if (request.has("File")) {
            List<Object> all = new ArrayList<>();
            try (var file = new DataFileStream<>(new ByteArrayInputStream(request.get("File").binaryValue()),
                    new GenericDatumReader<>(null, null, DATA))) {
                file.forEach(datum -> all.add(plain(datum)));
            }
            return all;
        }
        Schema writer = new Schema.Parser().parse(request.get("Writer").asText());
        Schema reader = new Schema.Parser().parse(request.get("Reader").asText());
        if (!request.has("Datum")) {
            return SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getType()
                == SchemaCompatibility.SchemaCompatibilityType.COMPATIBLE;
        }
        BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(request.get("Datum").binaryValue(), null);
        Object datum = new GenericDatumReader<>(writer, reader, DATA).read(null, decoder);
        if (!decoder.isEnd()) {
            throw new IOException("bytes are left over");
        }
        return plain(datum);
    }

    static Object plain(Object value) {
        if (value instanceof GenericRecord record) {
            Map<String, Object> fields = new LinkedHashMap<>();
            record.getSchema().getFields().forEach(f -> fields.put(f.name(), plain(record.get(f.pos()))));
            return fields;
        }
        if (value instanceof Collection<?> items) {
            List<Object> list = new ArrayList<>();
            items.forEach(item -> list.add(plain(item)));
            return list;
        }
        if (value instanceof ByteBuffer bytes) {
            return StandardCharsets.US_ASCII.decode(Base64.getEncoder().encode(bytes)).toString();
        }
        if (value instanceof BigDecimal decimal) {
            return decimal.stripTrailingZeros().toPlainString();
        }
        if (value instanceof Instant instant) {
            return plain(LocalDateTime.ofInstant(instant, ZoneOffset.UTC)) + "+00:00";
        }
        if (value instanceof LocalDateTime time) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
        }
        return value == null ? null : value.toString();
    }
}
