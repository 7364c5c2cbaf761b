using Relay.Messaging;

namespace Relay.Outbox;

public sealed class OutboxDispatcher(IOutboxStore store, IMessageBus bus)
{
    public async Task DispatchAsync(CancellationToken ct)
    {
        foreach (var message in await store.ClaimBatchAsync(50, ct))
        {
            await bus.PublishAsync("default", message.Payload, ct);
            await store.MarkSentAsync(message.Id, ct);
        }
    }
}
