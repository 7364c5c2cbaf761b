namespace Mealbox.Domain;

public sealed record PauseRecord(Guid Id, Guid SubscriptionId, DateTimeOffset At);

public sealed class Subscription
{
    public Guid Id { get; private set; }
    public bool IsPaused { get; private set; }
    public Guid Version { get; private set; }

    public PauseRecord? TryPause(DateTimeOffset now)
    {
        if (IsPaused)
        {
            return null;
        }

        IsPaused = true;
        Version = Guid.NewGuid();
        return new PauseRecord(Guid.NewGuid(), Id, now);
    }
}
