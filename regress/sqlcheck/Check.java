import io.debezium.antlr.CaseChangingCharStream;
import io.debezium.ddl.parser.oracle.generated.PlSqlLexer;
import io.debezium.ddl.parser.oracle.generated.PlSqlParser;
import java.nio.charset.StandardCharsets;
import org.antlr.v4.runtime.*;

/** Reads statements that each end in a zero byte, and prints a line for each: empty, or its first syntax error. */
public class Check {
    public static void main(String[] args) throws Exception {
        for (String sql : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\0")) {
            StringBuilder first = new StringBuilder();
            BaseErrorListener listener = new BaseErrorListener() {
                @Override
                public void syntaxError(Recognizer<?, ?> r, Object symbol, int line, int column, String text, RecognitionException e) {
                    if (first.length() == 0) {
                        first.append(line + ":" + column + ": " + text.substring(0, Math.min(200, text.length())).replaceAll("\\s+", " "));
                    }
                }
            };
            PlSqlLexer lexer = new PlSqlLexer(new CaseChangingCharStream(CharStreams.fromString(sql), true));
            PlSqlParser parser = new PlSqlParser(new CommonTokenStream(lexer));
            lexer.removeErrorListeners();
            parser.removeErrorListeners();
            lexer.addErrorListener(listener);
            parser.addErrorListener(listener);
            parser.sql_script();
            System.out.println(first);
        }
    }
}
