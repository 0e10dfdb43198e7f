// Makes a desktop runtime look like one in a browser: each connection to the Unix socket args[0]
// is carried to the WebSocket args[1], by .NET's own client.
using System;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Threading.Tasks;

using var listener = new Socket(AddressFamily.Unix, SocketType.Stream, ProtocolType.Unspecified);
listener.Bind(new UnixDomainSocketEndPoint(args[0]));
listener.Listen();
while (true)
    _ = Carry(await listener.AcceptAsync(), new Uri(args[1]));

static async Task Carry(Socket accepted, Uri url)
{
    using var runtime = new NetworkStream(accepted, ownsSocket: true);
    using var webSocket = new ClientWebSocket();
    webSocket.Options.Proxy = null;
    webSocket.Options.SetRequestHeader("Origin", "http://localhost:5000");
    await webSocket.ConnectAsync(url, default);
    using var router = WebSocketStream.Create(webSocket, WebSocketMessageType.Binary);
    await Task.WhenAny(runtime.CopyToAsync(router), router.CopyToAsync(runtime));
    await webSocket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, null, default);
}
