import io.debezium.antlr.CaseChangingCharStream;
import io.debezium.ddl.parser.oracle.generated.PlSqlLexer;
import io.debezium.ddl.parser.oracle.generated.PlSqlParser;
import java.nio.charset.StandardCharsets;
import org.antlr.v4.runtime.*;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.misc.ParseCancellationException;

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
            // SLL is much faster, and what it accepts is right. Only what it refuses needs the full prediction.
            parser.getInterpreter().setPredictionMode(PredictionMode.SLL);
            parser.setErrorHandler(new BailErrorStrategy());
            try {
                parser.sql_script();
            } catch (ParseCancellationException refused) {
                parser.reset();
                parser.getInterpreter().setPredictionMode(PredictionMode.LL);
                parser.setErrorHandler(new DefaultErrorStrategy());
                parser.addErrorListener(listener);
                parser.sql_script();
            }
            System.out.println(first);
        }
    }
}
