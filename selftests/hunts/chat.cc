// SPDX-License-Identifier: GPL-2.0-only
// Every other connection has a callback that owns the connection, so neither is ever freed.
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "requests.h"

namespace chat
{
struct Connection {
	std::vector<char> input;
	std::function<void()> on_idle;
	long idle_rounds = 0;

	NOINLINE void prepare(size_t size)
	{
		input.resize(size);
	}
};

struct Server {
	std::map<long, std::shared_ptr<Connection>> open;
	std::deque<std::string> history;

	NOINLINE void accept(long id)
	{
		auto connection = std::make_shared<Connection>();

		connection->prepare(16384); // grows
		if (id % 2)
			connection->on_idle = [connection] { connection->idle_rounds++; };
		open[id] = connection;
	}

	NOINLINE void broadcast(long id)
	{
		history.emplace_back(9000 + id % 3000, 'm');
		if (history.size() > 200)
			history.pop_front();
	}
};
} // namespace chat

int main()
{
	chat::Server server;

	for (long id = 0; next_request(); id++) {
		server.accept(id);
		server.broadcast(id);
		server.open.erase(id - 50);
	}
}
