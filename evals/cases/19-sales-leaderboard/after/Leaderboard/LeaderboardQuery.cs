using Microsoft.EntityFrameworkCore;
using Sales.Data;

namespace Sales.Leaderboard;

public sealed class LeaderboardQuery(SalesDbContext db)
{
    public Task<List<RepTotals>> TopAsync(string region, CancellationToken ct) =>
        TopAsync(region, Metric.Revenue, ct);

    public Task<List<RepTotals>> TopAsync(string region, Metric metric, CancellationToken ct)
    {
        var sql = $"SELECT * FROM rep_totals WHERE region = {{0}} ORDER BY {metric.Name} DESC, rep_id LIMIT 10";
        return db.Totals.FromSqlRaw(sql, region).ToListAsync(ct);
    }
}
