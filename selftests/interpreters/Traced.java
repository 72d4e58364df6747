// SPDX-License-Identifier: GPL-2.0-only
import java.io.*;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.*;

/**
 * A workload for Java 11 and later. Each line of input names a method, which it calls.
 * Beside each mapping, whose size no other has, it writes down its own stack.
 */
public class Traced {
    static final int FIRST_PAGES = 300, PAGE = 4096, HOT = 30000;
    static final List<ByteBuffer> kept = new ArrayList<>();
    static final StringBuilder stacks = new StringBuilder();
    static FileChannel channel;
    static Shape shape = new Shape();

    static long note(long size) {
        stacks.append(stacks.length() == 0 ? "{\"" : ",\"").append(size).append("\":[0");
        StackWalker.getInstance(StackWalker.Option.SHOW_HIDDEN_FRAMES).forEach(frame -> {
            stacks.append(",[\"").append(frame.getClassName()).append('.').append(frame.getMethodName());
            stacks.append("\",").append(frame.getFileName() == null ? "null" : '"' + frame.getFileName() + '"');
            stacks.append(',').append(frame.getLineNumber() < 0 ? null : frame.getLineNumber()).append(']');
        });
        stacks.append(']');
        return size;
    }

    /** The test keeps this from being inlined, so that its callers stay compiled when it maps. */
    static int leave(boolean really) {
        try {
            if (really)
                kept.add(channel.map(FileChannel.MapMode.READ_ONLY, 0, note(PAGE * (FIRST_PAGES + kept.size()))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return 1;
    }

    static class Shape {
        int area(boolean really, Runnable first) {
            return prepare(really, first) + leave(really);
        }
    }

    static class Square extends Shape {
        @Override
        int area(boolean really, Runnable first) {
            return 4;
        }
    }

    static class Settings {
        static final int SIZE = leave(true);
    }

    /** This is not inlined either. */
    static int prepare(boolean really, Runnable first) {
        if (really)
            first.run();
        return 0;
    }

    static int inner(boolean really) {
        return leave(really) + 1;
    }

    static int middle(boolean really) {
        int sum = inner(false);

        return sum + inner(really);
    }

    static synchronized int outer(boolean really, Runnable first) {
        return middle(really) + shape.area(really, first);
    }

    static int descend(int depth) {
        return depth == 0 ? leave(true) : descend(depth - 1) + 1;
    }

    static int größe() {
        return leave(true);
    }

    public static void variety() throws Exception {
        Thread thread = new Thread(() -> leave(true));

        outer(true, () -> leave(true));
        descend(200);
        größe();
        shape.area(Settings.SIZE == 0, null);
        thread.start();
        thread.join();
    }

    /** The loop goes through each tier of compilation, and its own frame is replaced as it runs. */
    public static void compiled() {
        Runnable nothing = () -> {};

        for (int i = 1; i <= 4 * HOT; i++)
            outer(i % (HOT / 3) == 0 || i == 1000, nothing);
    }

    /** Loading a subclass undoes the code that had inlined the one area(), while that code runs. */
    public static void deoptimised() {
        outer(true, () -> {
            try {
                Class.forName("Traced$Square");
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
            leave(true);
        });
    }

    public static void tooDeep() {
        descend(600);
    }

    static void handleUpload() {
        kept.add(ByteBuffer.allocateDirect(256 << 10));
    }

    public static void serve() {
        for (int i = 0; i < 64; i++)
            handleUpload();
    }

    public static void dump() throws IOException {
        try (Writer out = new OutputStreamWriter(new FileOutputStream("tracebacks.json"), "UTF-8")) {
            out.append(stacks).append('}');
        }
    }

    public static long pid() {
        return ProcessHandle.current().pid();
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        RandomAccessFile file = new RandomAccessFile("mapped", "rw");

        file.setLength(1 << 24);
        channel = file.getChannel();
        for (String line; (line = in.readLine()) != null;) {
            Object result = Traced.class.getMethod(line).invoke(null);

            System.out.println(result == null ? "0" : Long.toHexString((Long) result));
        }
    }
}
