import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Reads lines of flags, a pattern and texts, the last two in hexadecimal. Prints 1 or 0 for each text, or "refused". */
public final class Find {
  public static void main(String[] args) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) System.out.println(answer(line.split(",", -1)));
  }

  private static String answer(String[] fields) {
    try {
      Pattern pattern = Pattern.compile(text(fields[1]), Integer.parseInt(fields[0]));
      StringBuilder found = new StringBuilder();
      for (int i = 2; i < fields.length; i++) found.append(pattern.matcher(text(fields[i])).find() ? 1 : 0);
      return found.toString();
    } catch (PatternSyntaxException e) {
      return "refused";
    }
  }

  private static String text(String hex) {
    return new String(HexFormat.of().parseHex(hex), StandardCharsets.UTF_8);
  }
}
