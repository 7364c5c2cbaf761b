namespace Relay.Messaging;

public interface IMessageBus
{
    /// <summary>
    /// Completes once the broker has accepted the message.
    /// Queues are declared on first use, and consumers subscribe to all of them.
    /// </summary>
    Task PublishAsync(string queue, string payload, CancellationToken ct);
}
