import com.fasterxml.jackson.databind.ObjectMapper;
import io.debezium.config.*;
import io.debezium.connector.oracle.*;
import io.debezium.connector.oracle.antlr.OracleDdlParser;
import io.debezium.connector.oracle.logminer.parser.ParserUtils;
import io.debezium.relational.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.*;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;

/** Reads an insert from each line, and answers with the key and value that Debezium's own classes make of it. */
public class Write {
  public record Insert(Map<String, String> Settings, String Create, String[] Values) {}

  /** Stands where the converters want a connection. It is never constructed, so it never connects. */
  static class Unconnected extends OracleConnection {
    Unconnected() { super((OracleConnectorConfig) null, false); }
    @Override public oracle.sql.CharacterSet getNationalCharacterSet() { return null; }
    @Override public oracle.sql.CharacterSet getDatabaseCharacterSet() { return null; }
  }

  public static void main(String[] args) throws Exception {
    var unsafe = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
    unsafe.setAccessible(true);
    var connection = (Unconnected) ((sun.misc.Unsafe) unsafe.get(null)).allocateInstance(Unconnected.class);
    var converter = new JsonConverter();
    converter.configure(Map.of(), false);
    var json = new ObjectMapper();
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      var insert = json.readValue(line, Insert.class);
      var config = new OracleConnectorConfig(Configuration.from(insert.Settings()));
      var parser = new OracleDdlParser();
      parser.setCurrentDatabase("DB");
      parser.setCurrentSchema("SHOP");
      var tables = new Tables();
      parser.parse(insert.Create(), tables);
      var table = tables.forTable(tables.tableIds().iterator().next());
      var source = config.getSourceInfoStructMaker().schema();
      var schema = new TableSchemaBuilder(new OracleValueConverters(config, connection), null, config.schemaNameAdjuster(),
          new CustomConverterRegistry(List.of()), source, config.getFieldNamer(), false, config.getEventConvertingFailureHandlingMode())
          .create(config.getTopicNamingStrategy(CommonConnectorConfig.TOPIC_NAMING_STRATEGY), table, null, null, null);
      var row = Arrays.copyOf(insert.Values(), insert.Values().length, Object[].class);
      ParserUtils.setColumnUnavailableValues(row, table);
      var facts = new Struct(source).put("ts_ms", 0L);
      List.of("version", "connector", "name", "db", "schema", "table").forEach(name -> facts.put(name, ""));
      var envelope = schema.getEnvelopeSchema();
      var key = converter.fromConnectData("topic", schema.keySchema(), schema.keyFromColumnData(row));
      var value = converter.fromConnectData("topic", envelope.schema(), envelope.create(schema.valueFromColumnData(row), facts, Instant.EPOCH));
      System.out.write(json.writeValueAsBytes(Map.of("key", key, "value", value)));
      System.out.println();
    }
  }
}
