// SPDX-License-Identifier: GPL-2.0-only
import java.io.*;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A resident of the soak. It maps a file again and again, and the collector unmaps it. */
public class Mapper {
    static ByteBuffer renew(FileChannel channel, int depth) throws IOException {
        return depth > 0 ? renew(channel, depth - 1) : channel.map(FileChannel.MapMode.PRIVATE, 0, 1 << 18);
    }

    public static void main(String[] arguments) throws Exception {
        RandomAccessFile file = new RandomAccessFile("/tmp/soak.mapped", "rw");

        file.setLength(1 << 18);
        System.out.println();
        for (int step = 1;; step++) {
            ByteBuffer area = renew(file.getChannel(), step % 20).putInt(0, step);

            Thread.sleep(2000);
            if (area.getInt(0) != step || area.getInt(4096) != 0)
                System.exit(1);
            if (step % 50 == 0)
                System.gc();
        }
    }
}
