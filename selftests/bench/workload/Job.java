// SPDX-License-Identifier: GPL-2.0-only
import java.io.*;
import java.util.*;
import java.util.zip.*;

/**
 * usage: Job REQUESTS REPLIES
 * For each request: on a new thread, builds text, compresses it in pieces, reads it back, indexes.
 */
public class Job {
	static final Map<String, Integer> index = new TreeMap<>();

	static void piece(int number) throws IOException {
		ByteArrayOutputStream packed = new ByteArrayOutputStream();

		try (Writer out = new OutputStreamWriter(new GZIPOutputStream(packed))) {
			for (int i = 0; i < 300; i++)
				out.append("user").append(Integer.toString(number * i % 1009)).append('\n');
		}
		try (BufferedReader in = new BufferedReader(new InputStreamReader(
				new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))))) {
			for (String line; (line = in.readLine()) != null;)
				index.put(line, index.getOrDefault(line, 0) + 1);
		}
	}

	static class Worker extends Thread {
		public void run() {
			try {
				index.clear();
				for (int i = 0; i < 80; i++)
					piece(i);
				System.gc();
			} catch (IOException e) {
				e.printStackTrace();
				System.exit(1);
			}
		}
	}

	public static void main(String[] args) throws Exception {
		BufferedReader requests = new BufferedReader(new FileReader(args[0]));
		PrintStream replies = new PrintStream(new FileOutputStream(args[1]), true);

		replies.println(new File("/proc/self").getCanonicalFile().getName());
		while ("job".equals(requests.readLine())) {
			Worker worker = new Worker();

			worker.start();
			worker.join();
			replies.println(index.size());
		}
	}
}
