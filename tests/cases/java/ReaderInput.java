// args: --top 3
// Old-fashioned input and output: BufferedReader, the tokenizers, PrintWriter and data streams.
import java.io.*;
import java.util.*;

public class ReaderInput {
    public static void main(String args[]) throws IOException {
        BufferedReader br = new BufferedReader(new InputStreamReader(System.in));
        PrintWriter pw = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out)));
        Hashtable<String, Integer> counts = new Hashtable<String, Integer>();
        String line;
        while ((line = br.readLine()) != null && line.length() > 0) {
            StringTokenizer st = new StringTokenizer(line, " ,.");
            while (st.hasMoreTokens()) {
                String word = st.nextToken().toLowerCase();
                counts.put(word, counts.containsKey(word) ? counts.get(word).intValue() + 1 : 1);
            }
        }
        Vector<String> words = new Vector<String>();
        for (Enumeration<String> e = counts.keys(); e.hasMoreElements(); ) words.addElement(e.nextElement());
        pw.println(words);
        Collections.sort(words, (a, b) -> counts.get(a).equals(counts.get(b)) ? a.compareTo(b) : counts.get(b) - counts.get(a));
        for (int i = 0; i < Integer.parseInt(args[1]); i++) pw.printf("%2d. %s x%d%n", i + 1, words.elementAt(i), counts.get(words.get(i)));

        StreamTokenizer tokens = new StreamTokenizer(br);
        tokens.slashSlashComments(true);
        Stack<String> stack = new Stack<String>();
        while (tokens.nextToken() != StreamTokenizer.TT_EOF) stack.push(tokens.toString());
        pw.println(stack);

        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream data = new DataOutputStream(bytes);
        data.writeInt(-2);
        data.writeShort(513);
        data.writeUTF("é€\0");
        data.writeDouble(Math.E);
        data.writeLong(1L << 40);
        DataInputStream back = new DataInputStream(new BufferedInputStream(new ByteArrayInputStream(bytes.toByteArray())));
        pw.println(Arrays.toString(bytes.toByteArray()));
        pw.println(back.readInt() + " " + back.readShort() + " " + back.readUTF().length() + " " + back.readDouble() + " " + back.readLong());
        try {
            back.readByte();
        } catch (EOFException e) {
            pw.println(e);
        }

        Properties settings = new Properties();
        settings.load(new StringReader("# comment\nname = a\\\n  b\nport: 80\n"));
        pw.println(new TreeMap<Object, Object>(settings));
        StringBuffer buffer = new StringBuffer("abc").reverse().insert(1, 2.5f).append(new char[] {'x', 'y'});
        pw.println(buffer);
        pw.close();
    }
}
