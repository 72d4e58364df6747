// SPDX-License-Identifier: GPL-2.0-only
import java.nio.ByteBuffer;

/** Holds as many bytes as its argument says in direct buffers, which come from malloc, until its input ends. */
public class Buffers {
	public static void main(String[] args) throws java.io.IOException {
		ByteBuffer[] buffers = new ByteBuffer[100];
		long total = 0;

		for (int i = 0; i < buffers.length; i++)
			buffers[i] = ByteBuffer.allocateDirect(Integer.parseInt(args[0]) / buffers.length);
		for (ByteBuffer buffer : buffers)
			total += buffer.capacity();
		System.out.println(total);
		System.in.read();
	}
}
