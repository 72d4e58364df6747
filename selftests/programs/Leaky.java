// SPDX-License-Identifier: GPL-2.0-only
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Leaks native memory, most of which the JVM's own tracking does not see. It takes commands as leaks.c does. */
public class Leaky {
	static final List<Object> kept = new ArrayList<>();

	static void inflaters(int count) throws Exception {
		byte[] plain = new byte[65536], packed = new byte[1024];
		Deflater deflater = new Deflater();

		deflater.setInput(plain);
		deflater.finish();
		int length = deflater.deflate(packed);
		deflater.end();
		for (int i = 0; i < count; i++) {
			Inflater inflater = new Inflater();

			// Stopping half way makes zlib allocate and fill its window.
			inflater.setInput(packed, 0, length);
			inflater.inflate(plain, 0, 32768);
			kept.add(inflater);
		}
	}

	static void buffers(String path) throws Exception {
		try (RandomAccessFile file = new RandomAccessFile(path, "r")) {
			for (int i = 0; i < 100; i++)
				kept.add(file.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, 1 << 20).load());
		}
	}

	static void direct(int count) {
		for (int i = 0; i < count; i++)
			kept.add(ByteBuffer.allocateDirect(1 << 16));
	}

	public static void main(String[] arguments) throws Exception {
		BufferedReader input = new BufferedReader(new InputStreamReader(System.in));

		for (String line; (line = input.readLine()) != null;) {
			String[] words = line.split(" ");

			if (words[0].equals("inflaters"))
				inflaters(Integer.parseInt(words[1]));
			else if (words[0].equals("buffers"))
				buffers(words[1]);
			else if (words[0].equals("direct"))
				direct(Integer.parseInt(words[1]));
			System.out.println(Long.toHexString(ProcessHandle.current().pid()));
		}
	}
}
