using Mealbox.Infrastructure;
using Microsoft.EntityFrameworkCore;

namespace Mealbox.Domain;

public sealed record PauseRecord(Guid Id, Guid SubscriptionId, DateTimeOffset At);

public sealed class Subscription
{
    private const int MaxPausesPerYear = 3;

    public Guid Id { get; private set; }
    public bool IsPaused { get; private set; }
    public Guid Version { get; private set; }

    public async Task<PauseRecord?> TryPauseAsync(MealboxDbContext db, DateTimeOffset now, CancellationToken ct)
    {
        if (IsPaused)
        {
            return null;
        }

        var since = now.AddYears(-1);
        var recent = await db.Pauses.CountAsync(p => p.SubscriptionId == Id && p.At > since, ct);
        if (recent >= MaxPausesPerYear)
        {
            return null;
        }

        IsPaused = true;
        Version = Guid.NewGuid();
        return new PauseRecord(Guid.NewGuid(), Id, now);
    }
}
