package java.io;

import vm.OpenFile;

/** {@code System.out} or {@code System.err}: the VM encodes the text, as UTF-8. */
public final class StandardOutput extends PrintStream {
    private final OpenFile file;

    public StandardOutput(int number) {
        this(new OpenFile(number));
    }

    private StandardOutput(OpenFile file) {
        super(new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                file.write(value);
            }

            @Override
            public void write(byte[] bytes, int start, int count) throws IOException {
                file.write(bytes, start, count);
            }
        });
        this.file = file;
    }

    @Override
    void encode(String text, boolean newline) throws IOException {
        file.print(text, newline);
    }

    @Override
    boolean isPlain() {
        return true;
    }
}
