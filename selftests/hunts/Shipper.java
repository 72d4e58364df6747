// SPDX-License-Identifier: GPL-2.0-only
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * No Deflater is ended, and there is too little garbage for a collection that would free zlib's memory.
 * It answers as requests.h does.
 */
public class Shipper {
	static final byte[] batch = new byte[2048], packed = new byte[4096];
	static final ByteBuffer wire = ByteBuffer.allocateDirect(4 << 20);

	static int encode() {
		Deflater deflater = new Deflater(1); // grows

		deflater.setInput(batch);
		deflater.finish();
		return deflater.deflate(packed);
	}

	static void verify(int length) throws Exception {
		Inflater inflater = new Inflater();

		inflater.setInput(packed, 0, length);
		inflater.inflate(batch);
		inflater.end();
	}

	static void send(int length) {
		if (wire.remaining() < length)
			wire.clear();
		wire.put(packed, 0, length);
	}

	public static void main(String[] args) throws Exception {
		BufferedReader input = new BufferedReader(new InputStreamReader(System.in));

		for (String line; (line = input.readLine()) != null;) {
			for (int left = Integer.parseInt(line); left > 0; left--) {
				int length = encode();

				verify(length);
				send(length);
			}
			System.out.println(Long.toHexString(ProcessHandle.current().pid()));
		}
	}
}
