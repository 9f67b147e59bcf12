import io.debezium.config.Configuration;
import io.debezium.connector.oracle.OracleConnectorConfig;
import io.debezium.connector.oracle.logminer.parser.LogMinerDmlParser;
import io.debezium.relational.Column;
import io.debezium.relational.Table;
import io.debezium.relational.TableId;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Scanner;

/**
 * Times Debezium's parser. The file in the first argument has the column names, and then a statement on each line.
 * Each request is a number of passes over it, and the answer is the nanoseconds that they took. The request 0 reads
 * the file anew, and writes the old and new values of each statement to the file in the second argument.
 */
class Parse {
  static final LogMinerDmlParser parser =
      new LogMinerDmlParser(new OracleConnectorConfig(Configuration.create().with("topic.prefix", "bench").build()));
  static Table table;
  static String[] statements;
  /** Keeps the compiler from dropping the work. */
  static Object last;

  public static void main(String[] args) throws Exception {
    for (var requests = new Scanner(System.in); requests.hasNextInt(); ) {
      int passes = requests.nextInt();
      if (passes == 0) {
        load(Path.of(args[0]), Path.of(args[1]));
      }
      long began = System.nanoTime();
      for (int i = 0; i < passes; i++) {
        pass();
      }
      System.out.println(System.nanoTime() - began);
    }
  }

  static void pass() {
    for (var statement : statements) {
      last = parser.parse(statement, table);
    }
  }

  static void load(Path in, Path out) throws Exception {
    var lines = Files.readAllLines(in);
    var editor = Table.editor().tableId(new TableId("ORCL", "APP", "T1"));
    for (var name : lines.remove(0).split(" ")) {
      editor.addColumn(Column.editor().name(name).create());
    }
    table = editor.create();
    statements = lines.toArray(String[]::new);
    var values = new ArrayList<String>();
    for (var statement : statements) {
      var entry = parser.parse(statement, table);
      for (var image : new Object[][] {entry.getOldValues(), entry.getNewValues()}) {
        for (var value : image) {
          values.add(String.valueOf(value));
        }
      }
    }
    Files.write(out, values);
  }
}
