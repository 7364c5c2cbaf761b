using Microsoft.EntityFrameworkCore;

namespace Courier.Data;

public sealed class ScanRepository(CourierDbContext db)
{
    public IQueryable<Scan> All() => db.Scans.AsNoTracking();

    public IEnumerable<Scan> CustomerFacing() => All().Where(s => !s.IsInternal);
}
