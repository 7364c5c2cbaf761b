using Relay.Messaging;

namespace Relay.Outbox;

public sealed class OutboxDispatcher(IOutboxStore store, IMessageBus bus)
{
    public async Task DispatchAsync(CancellationToken ct)
    {
        foreach (var message in await store.ClaimBatchAsync(50, ct))
        {
            RouteAsync(message, ct);
            await store.MarkSentAsync(message.Id, ct);
        }
    }

    private async Task RouteAsync(OutboxMessage message, CancellationToken ct)
    {
        var queue = message.IsUrgent ? "urgent" : "default";
        await bus.PublishAsync(queue, message.Payload, ct);
    }
}
