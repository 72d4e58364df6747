// SPDX-License-Identifier: GPL-2.0-only
import java.io.*;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/**
 * usage: Deep REQUESTS REPLIES
 * For each request, "DEPTH COUNT": maps and unmaps a block COUNT times, below DEPTH Java frames.
 */
public class Deep {
	/** So large that malloc always gives it a mapping of its own. */
	static final long BLOCK = 128 << 20;
	static Unsafe unsafe;

	static int descend(int depth, int count) {
		if (depth > 0)
			return descend(depth - 1, count) + 1;
		for (int i = 0; i < count; i++)
			unsafe.freeMemory(unsafe.allocateMemory(BLOCK));
		return 0;
	}

	public static void main(String[] args) throws Exception {
		BufferedReader requests = new BufferedReader(new FileReader(args[0]));
		PrintStream replies = new PrintStream(new FileOutputStream(args[1]), true);
		Field field = Unsafe.class.getDeclaredField("theUnsafe");

		field.setAccessible(true);
		unsafe = (Unsafe) field.get(null);
		replies.println(new File("/proc/self").getCanonicalFile().getName());
		for (String request; !"quit".equals(request = requests.readLine());) {
			String[] words = request.split(" ");

			replies.println(descend(Integer.parseInt(words[0]), Integer.parseInt(words[1])));
		}
	}
}
