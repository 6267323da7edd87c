// Prints what LLVM knows of one backend: its registers, classes, subregister
// indices, register masks and opcodes. ../doc.go gives the format.
//
//   describe [--examples] SUBTARGET...
//
// A SUBTARGET is one argument: a triple, then any function attributes, as in
// "x86_64-linux target-cpu=skx target-features=+egpr". All must belong to one
// backend. Sizes and operand classes are those of the first. Reserved and
// callee-saved registers are printed for each. One whose CPU this LLVM lacks is
// left out. With --examples it also prints the stack pointer, and how the first
// subtarget copies and spills its registers.

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#if LLVM_VERSION_MAJOR >= 15
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#else
#include "llvm/CodeGen/GlobalISel/RegisterBank.h"
#include "llvm/CodeGen/GlobalISel/RegisterBankInfo.h"
#endif
#if LLVM_VERSION_MAJOR >= 14
#include "llvm/MC/TargetRegistry.h"
#else
#include "llvm/Support/TargetRegistry.h"
#endif

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

using namespace llvm;
using std::to_string;

namespace {

// What LLVM's releases spell differently.

#if LLVM_VERSION_MAJOR >= 20
using CodeGenMachine = TargetMachine;
#else
using CodeGenMachine = LLVMTargetMachine;
#endif

#if LLVM_VERSION_MAJOR >= 21
Triple tripleArgument(StringRef Name) { return Triple(Name); }
#else
std::string tripleArgument(StringRef Name) { return Name.str(); }
#endif

#if LLVM_VERSION_MAJOR >= 16
ArrayRef<MCPhysReg> implicitUses(const MCInstrDesc &D) { return D.implicit_uses(); }
ArrayRef<MCPhysReg> implicitDefs(const MCInstrDesc &D) { return D.implicit_defs(); }
#else
ArrayRef<MCPhysReg> implicitUses(const MCInstrDesc &D) { return {D.getImplicitUses(), D.getNumImplicitUses()}; }
ArrayRef<MCPhysReg> implicitDefs(const MCInstrDesc &D) { return {D.getImplicitDefs(), D.getNumImplicitDefs()}; }
#endif

#if LLVM_VERSION_MAJOR >= 11
#define SPILL_ALIGNMENT ST.TRI->getSpillAlign
#else
#define SPILL_ALIGNMENT ST.TRI->getSpillAlignment
#endif

[[noreturn]] void fail(const Twine &Message) {
  errs() << "describe: " << Message << "\n";
  exit(1);
}

// An empty machine function, which most questions to a backend need.
struct Subtarget {
  std::string Spec;
  const Target *Backend;
  MachineFunction *MF;
  const TargetRegisterInfo *TRI;
  const TargetInstrInfo *TII;

  const TargetRegisterClass *operandClass(const MCInstrDesc &D, unsigned I) const {
#if LLVM_VERSION_MAJOR >= 22
    return TII->getRegClass(D, I);
#else
    return TII->getRegClass(D, I, TRI, *MF);
#endif
  }

  // Starts Block with a spill of Reg, or a reload.
  void spill(MachineBasicBlock &Block, bool Reload, unsigned Reg, int Slot, const TargetRegisterClass *RC) const {
#if LLVM_VERSION_MAJOR >= 22
#define SPILL_CLASS RC, Register()
#elif LLVM_VERSION_MAJOR >= 16
#define SPILL_CLASS RC, TRI, Register()
#else
#define SPILL_CLASS RC, TRI
#endif
    if (Reload)
      TII->loadRegFromStackSlot(Block, Block.begin(), Reg, Slot, SPILL_CLASS);
    else
      TII->storeRegToStackSlot(Block, Block.begin(), Reg, false, Slot, SPILL_CLASS);
  }
};

// Appends the subtarget to All, unless this LLVM lacks its CPU. Nothing is ever freed.
void addSubtarget(StringRef Spec, std::vector<Subtarget> &All) {
  SmallVector<StringRef, 4> Words;
  Spec.split(Words, ' ', -1, false);
  if (Words.empty())
    fail("an empty subtarget");
  std::string Name = Triple::normalize(Words[0]), Error;
  const Target *Backend = TargetRegistry::lookupTarget(tripleArgument(Name), Error);
  if (!Backend)
    fail(Words[0] + ": " + Error);
  if (!All.empty() && StringRef(All[0].Backend->getBackendName()) != Backend->getBackendName())
    fail(Words[0] + " belongs to another backend than " + All[0].Spec);

  auto *M = new Module("", *new LLVMContext);
  auto *Type = FunctionType::get(Type::getVoidTy(M->getContext()), false);
  Function *F = Function::Create(Type, Function::ExternalLinkage, "f", M);
  for (StringRef Word : ArrayRef<StringRef>(Words).drop_front())
    F->addFnAttr(Word.split('=').first, Word.split('=').second);
  StringRef CPU = F->getFnAttribute("target-cpu").getValueAsString();
  if (!CPU.empty() && !Backend->createMCSubtargetInfo(tripleArgument(Name), "", "")->isCPUStringValid(CPU))
    return;

  TargetMachine *TM = Backend->createTargetMachine(tripleArgument(Name), CPU, "", TargetOptions(), {});
  if (!TM)
    fail(Words[0] + " has no code generator");
  M->setTargetTriple(tripleArgument(Name));
  M->setDataLayout(TM->createDataLayout());
  auto *MMI = new MachineModuleInfo(static_cast<CodeGenMachine *>(TM));
  MachineFunction *MF = &MMI->getOrCreateMachineFunction(*F);
  MF->push_back(MF->CreateMachineBasicBlock());
  MF->getFrameInfo().setMaxCallFrameSize(0); // or AArch64 assumes a frame pointer
  All.push_back({Spec.str(), Backend, MF, MF->getSubtarget().getRegisterInfo(), MF->getSubtarget().getInstrInfo()});
}

void line(std::initializer_list<std::string> Fields) {
  outs() << join(Fields.begin(), Fields.end(), "\t") << "\n";
}

std::string words(const std::vector<std::string> &Words) { return join(Words.begin(), Words.end(), " "); }

std::string lower(StringRef Name) { return Name.lower(); }

std::string hex(LaneBitmask Mask) { return utohexstr(Mask.getAsInteger()); }

// Writes 1 2 3 5 7 9 20 as "1-3 5-9/2 20".
std::string ranges(const std::vector<unsigned> &Numbers) {
  std::vector<std::string> Runs;
  for (size_t First = 0, Last; First < Numbers.size(); First = Last + 1) {
    int Step = First + 1 < Numbers.size() ? Numbers[First + 1] - Numbers[First] : 0;
    for (Last = First; Step > 0 && Last + 1 < Numbers.size() && Numbers[Last + 1] == Numbers[Last] + Step;)
      ++Last;
    Runs.push_back(to_string(Numbers[First]));
    if (Last == First + 1 && Step > 1)
      Last = First;
    if (Last > First)
      Runs.back() += "-" + to_string(Numbers[Last]) + (Step > 1 ? "/" + to_string(Step) : "");
  }
  return words(Runs);
}

std::vector<unsigned> unitsOf(unsigned Reg, const TargetRegisterInfo *TRI) {
  std::vector<unsigned> Units;
  for (MCRegUnitIterator Unit(Reg, TRI); Unit.isValid(); ++Unit)
    Units.push_back(static_cast<unsigned>(*Unit));
  return Units;
}

// Returns -1 for an offset or a size that LLVM does not know. It marks those
// with all ones, and adds such marks up when it composes indices.
std::string bitsOrUnknown(unsigned Bits) { return Bits >= 0x8000 ? "-1" : to_string(Bits); }

void printIndices(const TargetRegisterInfo *TRI) {
  for (unsigned I = 1; I < TRI->getNumSubRegIndices(); ++I)
    line({"index", TRI->getSubRegIndexName(I), bitsOrUnknown(TRI->getSubRegIdxOffset(I)),
          bitsOrUnknown(TRI->getSubRegIdxSize(I)), hex(TRI->getSubRegIndexLaneMask(I))});
}

// A register's subregisters, with its parts set apart: the disjoint ones that
// it was declared with. LLVM lists each part before whatever overlaps it.
struct Subregs {
  // The fields of a "subregs" line. It gives a subregister by its distance
  // from the register, so that most tuples of one size share a line.
  std::string Fields;
  std::set<unsigned> PartUnits;
  std::string PartNames; // joined as in the name of a tuple

  Subregs(unsigned Reg, const TargetRegisterInfo *TRI) {
    std::vector<std::string> Parts, Others;
    for (MCSubRegIndexIterator Sub(Reg, TRI); Sub.isValid(); ++Sub) {
      unsigned SubReg = Sub.getSubReg();
      bool IsPart = true;
      for (MCRegUnitIterator Unit(SubReg, TRI); IsPart && Unit.isValid(); ++Unit)
        IsPart = !PartUnits.count(static_cast<unsigned>(*Unit));
      if (IsPart) {
        for (unsigned Unit : unitsOf(SubReg, TRI))
          PartUnits.insert(Unit);
        PartNames += (Parts.empty() ? "" : "_") + lower(TRI->getName(SubReg));
      }
      (IsPart ? Parts : Others).push_back(to_string(Sub.getSubRegIndex()) + ":" + to_string(int(SubReg - Reg)));
    }
    Fields = words(Parts) + "\t" + words(Others);
  }
};

void printRegisters(const TargetRegisterInfo *TRI) {
  std::vector<unsigned> Bits(TRI->getNumRegs());
  for (const TargetRegisterClass *RC : TRI->regclasses()) {
    unsigned Size = TRI->getRegSizeInBits(*RC);
    for (MCPhysReg Reg : *RC)
      Bits[Reg] = std::max(Bits[Reg], Size);
  }
  std::map<std::string, unsigned> Lists = {{"\t", 0}};
  for (unsigned Reg = 1; Reg < TRI->getNumRegs(); ++Reg) {
    Subregs Subs(Reg, TRI);
    auto List = Lists.insert({Subs.Fields, Lists.size()});
    if (List.second)
      line({"subregs", Subs.Fields});
    std::string Name = lower(TRI->getName(Reg)), Flags = TRI->isInAllocatableClass(Reg) ? "a" : "";
    if (TRI->isConstantPhysReg(Reg))
      Flags += "c";
    std::vector<unsigned> OwnUnits;
    for (unsigned Unit : unitsOf(Reg, TRI))
      if (!Subs.PartUnits.count(Unit))
        OwnUnits.push_back(Unit);
    line({"register", Name == Subs.PartNames ? "" : Name, to_string(Bits[Reg]), Flags, ranges(OwnUnits),
          to_string(List.first->second)});
  }
}

void printClasses(const Subtarget &ST) {
  for (const TargetRegisterClass *RC : ST.TRI->regclasses())
    line({"class", lower(ST.TRI->getRegClassName(RC)), to_string(unsigned(ST.TRI->getRegSizeInBits(*RC))),
          to_string(ST.TRI->getSpillSize(*RC)), RC->isAllocatable() ? "a" : "", hex(RC->getLaneMask()),
          ranges({RC->begin(), RC->end()})});
  if (const RegisterBankInfo *RBI = ST.MF->getSubtarget().getRegBankInfo())
    for (unsigned I = 0; I < RBI->getNumRegBanks(); ++I)
      line({"bank", lower(RBI->getRegBank(I).getName())});
}

void printMasks(const TargetRegisterInfo *TRI) {
  for (size_t I = 0; I < TRI->getRegMasks().size(); ++I) {
    std::vector<unsigned> Preserved;
    for (unsigned Reg = 1; Reg < TRI->getNumRegs(); ++Reg)
      if (!MachineOperand::clobbersPhysReg(TRI->getRegMasks()[I], Reg))
        Preserved.push_back(Reg);
    line({"mask", lower(TRI->getRegMaskNames()[I]), ranges(Preserved)});
  }
}

void printSubtarget(const Subtarget &ST) {
  std::vector<unsigned> Reserved, Saved;
  BitVector Set = ST.TRI->getReservedRegs(*ST.MF);
  for (unsigned Reg : Set.set_bits())
    if (Reg != 0)
      Reserved.push_back(Reg);
  for (const MCPhysReg *Reg = ST.TRI->getCalleeSavedRegs(ST.MF); Reg && *Reg; ++Reg)
    Saved.push_back(*Reg);
  line({"subtarget", ST.Spec, ST.MF->getDataLayout().getStringRepresentation(), ranges(Reserved), ranges(Saved)});
}

// Runs a question that a backend may answer by crashing, and reports whether it did not.
bool attempt(function_ref<void()> Question) { return CrashRecoveryContext().RunSafely(Question); }

// Prints the opcode of an unconditional branch, and the two around a call.
void printSpecialOpcodes(const Subtarget &ST) {
  MachineBasicBlock *Block = ST.MF->CreateMachineBasicBlock();
  ST.MF->push_back(Block);
  auto Name = [&](unsigned Opcode) { return Opcode < ST.TII->getNumOpcodes() ? ST.TII->getName(Opcode).str() : ""; };
  if (attempt([&] { ST.TII->insertUnconditionalBranch(*Block, Block, DebugLoc()); }) && !Block->empty())
    line({"jump", Name(Block->back().getOpcode())});
  line({"callframe", Name(ST.TII->getCallFrameSetupOpcode()), Name(ST.TII->getCallFrameDestroyOpcode())});
}

// Returns the allocatable subclass with the most registers, or null.
const TargetRegisterClass *largestAllocatable(const TargetRegisterClass *RC, const TargetRegisterInfo *TRI) {
  static std::map<const TargetRegisterClass *, const TargetRegisterClass *> Known;
  auto Entry = Known.insert({RC, nullptr});
  const TargetRegisterClass *&Best = Entry.first->second;
  if (Entry.second)
    for (const TargetRegisterClass *Sub : TRI->regclasses())
      if (RC->hasSubClassEq(Sub) && Sub->isAllocatable() && (!Best || Sub->getNumRegs() > Best->getNumRegs()))
        Best = Sub;
  return Best;
}

// Builds an instruction whose operands all differ: new virtual registers, and
// immediates that count up from Base.
MachineInstr *buildExample(const Subtarget &ST, const MCInstrDesc &D, unsigned Base) {
  MachineInstrBuilder MI = BuildMI(ST.MF->front(), ST.MF->front().end(), DebugLoc(), D);
  for (unsigned I = 0; I < D.getNumOperands(); ++I) {
    const TargetRegisterClass *RC = ST.operandClass(D, I);
    if (RC)
      RC = largestAllocatable(RC, ST.TRI);
    if (RC)
      MI.addReg(ST.MF->getRegInfo().createVirtualRegister(RC), getDefRegState(I < D.getNumDefs()));
    else if (ST.operandClass(D, I) || I < D.getNumDefs() || D.getOperandConstraint(I, MCOI::TIED_TO) >= 0)
      MI.addReg(0, getDefRegState(I < D.getNumDefs()));
    else
      MI.addImm(Base + I);
  }
  return MI;
}

std::vector<std::string> operandValues(const MachineInstr &MI, unsigned Count) {
  std::vector<std::string> Values;
  for (unsigned I = 0; I < Count; ++I) {
    const MachineOperand &O = MI.getOperand(I);
    Values.push_back(O.isReg() ? "%" + to_string(unsigned(O.getReg())) : to_string(O.getImm()));
  }
  return Values;
}

// Has the backend commute the first two operands that it will, and returns two
// fields: the pairs of operands that changed places, and the resulting opcode
// if nothing else changed. Returns "" if the backend commutes none.
std::string commute(const Subtarget &ST, const MCInstrDesc &D, unsigned Base) {
  unsigned Count = D.getNumOperands();
  MachineInstr *MI = buildExample(ST, D, Base);
  std::vector<std::string> Before = operandValues(*MI, Count), Swaps;
  bool Done = false;
  for (unsigned I = D.getNumDefs(); !Done && I < Count; ++I)
    for (unsigned J = I + 1; !Done && J < Count; ++J) {
      unsigned A = I, B = J;
      Done = MI->getOperand(I).isReg() && MI->getOperand(J).isReg() && ST.TII->findCommutedOpIndices(*MI, A, B) &&
             ST.TII->commuteInstruction(*MI, false, I, J);
    }
  if (!Done || MI->getDesc().getNumOperands() != Count)
    return "";
  std::vector<std::string> After = operandValues(*MI, Count);
  for (unsigned I = 0; I < Count; ++I)
    for (unsigned J = I + 1; J < Count; ++J)
      if (After[I] != Before[I] && After[I] == Before[J] && After[J] == Before[I]) {
        Swaps.push_back(to_string(I) + ":" + to_string(J));
        std::swap(After[I], After[J]);
      }
  if (After != Before)
    return words(Swaps) + "\t";
  return words(Swaps) + "\t" + (MI->getOpcode() == D.getOpcode() ? "=" : ST.TII->getName(MI->getOpcode()).str());
}

// An opcode's reverse may exist only on some subtargets, so each is asked in
// turn. An immediate may be a predicate, so several are tried, and the resulting
// opcode is given only if all agree.
std::string commuteOnAny(const std::vector<Subtarget> &All, unsigned Opcode) {
  // No backend commutes a generic opcode. The flag means that its first two sources commute.
  const MCInstrDesc &First = All[0].TII->get(Opcode);
  if (isPreISelGenericOpcode(Opcode) && First.isCommutable())
    return to_string(First.getNumDefs()) + ":" + to_string(First.getNumDefs() + 1) + "\t=";
  for (const Subtarget &ST : All) {
    const MCInstrDesc &D = ST.TII->get(Opcode);
    std::set<std::string> Answers;
    for (unsigned Base = 0; D.isCommutable() && Base < 4; ++Base) {
      std::string Fields;
      attempt([&] { Fields = commute(ST, D, Base); });
      Answers.insert(Fields);
    }
    if (!Answers.empty() && !Answers.rbegin()->empty()) {
      const std::string &Last = *Answers.rbegin();
      return Answers.size() == 1 ? Last : Last.substr(0, Last.find('\t') + 1);
    }
  }
  return "\t";
}

std::string propertiesOf(const MCInstrDesc &D) {
  const std::pair<bool, const char *> Properties[] = {
      {D.mayLoad(), "load"},
      {D.mayStore(), "store"},
      {D.hasUnmodeledSideEffects(), "effects"},
#if LLVM_VERSION_MAJOR >= 9
      {D.mayRaiseFPException(), "fpexcept"},
#endif
      {D.isConvergent(), "convergent"},
      {D.isCommutable(), "commutable"},
      {D.isRematerializable(), "remat"},
      {D.isAsCheapAsAMove(), "cheap"},
      {D.isMoveReg(), "move"},
      {D.isMoveImmediate(), "moveimm"},
      {D.isCompare(), "compare"},
      {D.isSelect(), "select"},
      {D.isCall(), "call"},
      {D.isReturn(), "return"},
      {D.isBranch(), "branch"},
      {D.isIndirectBranch(), "indirect"},
      {D.isBarrier(), "barrier"},
      {D.isTerminator(), "terminator"},
      {D.isTrap(), "trap"},
      {D.hasDelaySlot(), "delayslot"},
      {D.isPredicable(), "predicable"},
      {D.isPseudo(), "pseudo"},
      {D.isVariadic(), "variadic"},
  };
  std::vector<std::string> Names;
  for (const auto &Property : Properties)
    if (Property.first)
      Names.push_back(Property.second);
  return words(Names);
}

// Writes each operand as its class or "-", after "=" for a def and "&" for an
// early clobber, and before "@N" if it is tied to operand N.
std::string operandsOf(const Subtarget &ST, const MCInstrDesc &D) {
  std::vector<std::string> Operands;
  for (unsigned I = 0; I < D.getNumOperands(); ++I) {
    std::string Text = I < D.getNumDefs() ? "=" : "";
    if (D.getOperandConstraint(I, MCOI::EARLY_CLOBBER) >= 0)
      Text += "&";
    const TargetRegisterClass *RC = nullptr;
    attempt([&] { RC = ST.operandClass(D, I); });
    Text += RC ? lower(ST.TRI->getRegClassName(RC)) : "-";
    if (D.getOperandConstraint(I, MCOI::TIED_TO) >= 0)
      Text += "@" + to_string(D.getOperandConstraint(I, MCOI::TIED_TO));
    Operands.push_back(Text);
  }
  return words(Operands);
}

std::string namesOf(ArrayRef<MCPhysReg> Regs, const TargetRegisterInfo *TRI) {
  std::vector<std::string> Names;
  for (MCPhysReg Reg : Regs)
    Names.push_back(lower(TRI->getName(Reg)));
  return words(Names);
}

// Opcodes that are described alike share a line.
void printOpcodes(const std::vector<Subtarget> &All) {
  const Subtarget &ST = All[0];
  std::map<std::string, std::vector<std::string>> Alike;
  for (unsigned Opcode = 0; Opcode < ST.TII->getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &D = ST.TII->get(Opcode);
    std::string Fields = propertiesOf(D) + "\t" + operandsOf(ST, D) + "\t" + namesOf(implicitUses(D), ST.TRI) + "\t" +
                         namesOf(implicitDefs(D), ST.TRI) + "\t" + commuteOnAny(All, Opcode);
    Alike[Fields].push_back(ST.TII->getName(Opcode).str());
  }
  for (const auto &Group : Alike)
    line({"opcodes", words(Group.second), Group.first});
}

// Examples, from which a target with no code of its own learns its instructions.

void printFrame(const Subtarget &ST) {
  unsigned SP = ST.MF->getSubtarget().getTargetLowering()->getStackPointerRegisterToSaveRestore();
  if (!SP)
    attempt([&] { SP = ST.TRI->getFrameRegister(*ST.MF); });
  bool Up = ST.MF->getSubtarget().getFrameLowering()->getStackGrowthDirection() == TargetFrameLowering::StackGrowsUp;
  auto Name = [&](unsigned Reg) { return Reg && Reg < ST.TRI->getNumRegs() ? lower(ST.TRI->getName(Reg)) : ""; };
  line({"frame", Name(SP), Name(ST.TRI->getRARegister()), Up ? "up" : "down"});
}

// Writes MI as MIR. An explicit operand that overlaps Dst is "%d", and one that
// overlaps Src is "%s". Returns "" if it has an operand of an unusual kind.
std::string pattern(const Subtarget &ST, const MachineInstr &MI, unsigned Dst, unsigned Src) {
  std::vector<std::string> Defs, Others;
  for (const MachineOperand &O : MI.operands()) {
    std::string Text;
    if (O.isImm())
      Text = to_string(O.getImm());
    else if (O.isFI())
      Text = "%stack.0";
    else if (O.isMBB())
      Text = "%bb.0";
    else if (!O.isReg() || O.getReg() >= ST.TRI->getNumRegs())
      return "";
    else if (!O.getReg())
      Text = "$noreg";
    else if (Dst && Src && !O.isImplicit() && O.getReg() != Dst && O.getReg() != Src &&
             (ST.TRI->regsOverlap(O.getReg(), Dst) || ST.TRI->regsOverlap(O.getReg(), Src)))
      return ""; // it copies parts, so the opcode need not be a move
    else if (Dst && ST.TRI->regsOverlap(O.getReg(), Dst))
      Text = "%d";
    else if (Src && ST.TRI->regsOverlap(O.getReg(), Src))
      Text = "%s";
    else
      Text = "$" + lower(ST.TRI->getName(O.getReg()));
    if (O.isReg() && O.isImplicit()) {
      if (Text[0] == '$')
        Others.push_back((O.isDef() ? "implicit-def " : "implicit ") + Text);
    } else if (O.isReg() && O.isDef() && Others.empty())
      Defs.push_back(Text);
    else
      Others.push_back((O.isReg() && O.isDef() ? "def " : "") + Text);
  }
  return join(Defs.begin(), Defs.end(), ", ") + (Defs.empty() ? "" : " = ") + ST.TII->getName(MI.getOpcode()).str() + " " +
         join(Others.begin(), Others.end(), ", ");
}

// Has the backend emit something that writes Dst and reads Src, either of which
// may be 0, and reports whether it did. Without assertions, a backend that cannot
// may emit nonsense, so the operands are checked. Text is set if it is one instruction.
bool emits(const Subtarget &ST, unsigned Dst, unsigned Src, std::string &Text, function_ref<void(MachineBasicBlock &)> Emit) {
  MachineBasicBlock *Block = ST.MF->CreateMachineBasicBlock();
  ST.MF->push_back(Block);
  bool Fits = true, Writes = !Dst, Reads = !Src;
  Text.clear();
  return attempt([&] {
    // Some backends look at the instruction that they insert before.
    MachineInstr *Last = BuildMI(*Block, Block->end(), DebugLoc(), ST.TII->get(TargetOpcode::KILL));
    Emit(*Block);
    Last->removeFromParent();
    for (const MachineInstr &MI : *Block) {
      Fits = Fits && isTargetSpecificOpcode(MI.getOpcode()) && MI.getNumOperands() >= MI.getDesc().getNumOperands();
      for (unsigned I = 0; Fits && I < MI.getNumOperands(); ++I) {
        const MachineOperand &O = MI.getOperand(I);
        if (!O.isReg() || !O.getReg() || O.getReg() >= ST.TRI->getNumRegs())
          continue;
        const TargetRegisterClass *RC = I < MI.getDesc().getNumOperands() ? ST.operandClass(MI.getDesc(), I) : nullptr;
        Fits = !RC || RC->contains(O.getReg());
        Writes = Writes || (O.isDef() && ST.TRI->regsOverlap(O.getReg(), Dst));
        Reads = Reads || (O.isUse() && ST.TRI->regsOverlap(O.getReg(), Src));
      }
    }
    if (Fits && Block->size() == 1)
      Text = pattern(ST, Block->front(), Dst, Src);
  }) && Fits && Writes && Reads && !Block->empty();
}

struct UsableClass {
  const TargetRegisterClass *RC;
  std::vector<unsigned> Regs; // in the order of allocation
};

// Copies a register of From to another of To. Returns false if the backend cannot.
bool copies(const Subtarget &ST, const UsableClass &To, const UsableClass &From, std::set<std::string> &Moves) {
  auto Copy = [&](unsigned Dst, unsigned Src, std::string &Text) {
    return ST.TRI->regsOverlap(Dst, Src) ||
           (emits(ST, Dst, Src, Text, [&](MachineBasicBlock &B) { ST.TII->copyPhysReg(B, B.begin(), DebugLoc(), Dst, Src, false); }) &&
            (!Text.empty() || To.RC == From.RC));
  };
  std::string Text;
  // The ends of a class may lie in different banks.
  for (unsigned Dst : {To.Regs.front(), To.Regs.back()})
    for (unsigned Src : {From.Regs[1], From.Regs[From.Regs.size() / 2], From.Regs.back()}) {
      if (!Copy(Dst, Src, Text))
        return false;
      Moves.insert(Text);
    }
  // A move between two classes may reach only some of their registers, as SystemZ's LDGR does.
  return To.RC == From.RC || (all_of(To.Regs, [&](unsigned Dst) { return Copy(Dst, From.Regs[1], Text); }) &&
                              all_of(From.Regs, [&](unsigned Src) { return Copy(To.Regs.front(), Src, Text); }));
}

// The classes that hold a type, in the order of the types.
std::vector<const TargetRegisterClass *> classesOfTypes(const Subtarget &ST) {
  std::vector<const TargetRegisterClass *> Classes;
  const TargetLowering *TLI = ST.MF->getSubtarget().getTargetLowering();
  for (MVT Type : MVT::all_valuetypes())
    if (Type != MVT::Untyped && TLI->isTypeLegal(Type))
      Classes.push_back(TLI->getRegClassFor(Type));
  return Classes;
}

// Prints the classes that the backend can allocate, copy and spill, and the instructions that it uses.
void printExamples(const Subtarget &ST) {
  ST.MF->getRegInfo().freezeReservedRegs(
#if LLVM_VERSION_MAJOR < 19
      *ST.MF
#endif
  );
  std::vector<const TargetRegisterClass *> Typed = classesOfTypes(ST), Classes = Typed;
  Classes.insert(Classes.end(), ST.TRI->regclasses().begin(), ST.TRI->regclasses().end());
  std::set<const TargetRegisterClass *> Seen;
  std::set<std::pair<std::string, std::string>> Examples;
  std::vector<UsableClass> Usable;
  for (const TargetRegisterClass *RC : Classes) {
    StringRef Name = ST.TRI->getRegClassName(RC);
    if (!Seen.insert(RC).second || !RC->isAllocatable() || Name.contains("_with_") || Name.contains("_and_"))
      continue;
    UsableClass C = {RC, {}};
    for (MCPhysReg Reg : RC->getRawAllocationOrder(*ST.MF))
      if (!ST.MF->getRegInfo().isReserved(Reg))
        C.Regs.push_back(Reg);
    std::set<std::string> Moves;
    if (C.Regs.size() < 2 || !copies(ST, C, C, Moves))
      continue;
    int Slot = ST.MF->getFrameInfo().CreateSpillStackObject(ST.TRI->getSpillSize(*RC), SPILL_ALIGNMENT(*RC));
    unsigned Reg = C.Regs[0];
    std::string Store, Load;
    if (!emits(ST, 0, Reg, Store, [&](MachineBasicBlock &B) { ST.spill(B, false, Reg, Slot, RC); }) ||
        !emits(ST, Reg, 0, Load, [&](MachineBasicBlock &B) { ST.spill(B, true, Reg, Slot, RC); }))
      continue;
    for (const std::string &Move : Moves)
      Examples.insert({"move", Move});
    if (!Store.empty() && !Load.empty())
      Examples.insert({{"spill", Store}, {"reload", Load}});
    line({"usable", Name.str(), is_contained(Typed, RC) ? "t" : "", ranges(C.Regs)});
    Usable.push_back(C);
  }
  for (const UsableClass &To : Usable)
    for (const UsableClass &From : Usable) {
      std::set<std::string> Moves;
      if (To.RC == From.RC || !is_contained(Typed, To.RC) || !is_contained(Typed, From.RC) ||
          ST.TRI->getRegSizeInBits(*To.RC) != ST.TRI->getRegSizeInBits(*From.RC) || !copies(ST, To, From, Moves))
        continue;
      line({"copy", lower(ST.TRI->getRegClassName(To.RC)), lower(ST.TRI->getRegClassName(From.RC))});
      for (const std::string &Move : Moves)
        Examples.insert({"move", Move});
    }
  std::string Jump;
  if (emits(ST, 0, 0, Jump, [&](MachineBasicBlock &B) { ST.TII->insertUnconditionalBranch(B, &B, DebugLoc()); }))
    Examples.insert({"jump", Jump});
  for (const auto &Example : Examples)
    if (!Example.second.empty())
      line({"example", Example.first, Example.second});
}

} // namespace

int main(int Argc, char **Argv) {
  bool WithExamples = Argc > 1 && StringRef(Argv[1]) == "--examples";
  if (Argc < 2 + WithExamples)
    fail("usage: describe [--examples] 'TRIPLE [ATTRIBUTE=VALUE]...'...");
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  std::vector<Subtarget> All;
  for (int I = 1 + WithExamples; I < Argc; ++I)
    addSubtarget(Argv[I], All);
  if (All.empty())
    fail("this LLVM has none of the CPUs");

  line({"mirfuzz description 1"});
  line({"llvm", to_string(LLVM_VERSION_MAJOR), All[0].Backend->getBackendName()});
  printIndices(All[0].TRI);
  printRegisters(All[0].TRI);
  printClasses(All[0]);
  printMasks(All[0].TRI);
  for (const Subtarget &ST : All)
    printSubtarget(ST);

  CrashRecoveryContext::Enable();
  install_fatal_error_handler([](void *, auto Reason, bool) { abort(); });
  printSpecialOpcodes(All[0]);
  printOpcodes(All);
  if (WithExamples) {
    printFrame(All[0]);
    // Some backends allocate no registers, and have no examples to give.
    attempt([&] { printExamples(All[0]); });
  }
  line({"end"});
}
