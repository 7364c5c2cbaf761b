namespace Relay.Outbox;

public sealed record OutboxMessage(long Id, string Payload, bool IsUrgent);

public interface IOutboxStore
{
    /// <summary>Claims unsent messages. Claims lapse unless the message is marked as sent.</summary>
    Task<IReadOnlyList<OutboxMessage>> ClaimBatchAsync(int size, CancellationToken ct);

    Task MarkSentAsync(long id, CancellationToken ct);
}
