(** In a class, Pᵏ f fades if f has the mean 0 on each phase.

    Each step lowers the mean square of Pᵏ f by a mean of variances, so those have bounded sums. Hence a state's sequence
    follows that of each successor, one step late, up to a sequence that fades. Going round the class, the first
    state's sequence follows itself at every lag that the period divides. So the states of its phase all have nearly one
    sequence, whose mean is 0. *)

From Coq Require Import Znumtheory.
From ExactSSP Require Import Rules Chains Sums Fading.

(** * Sequences that follow each other *)

Definition fades_from (x : Z -> Q) (t : Z) : Prop := fades (fun k => x (Z.of_nat k + t)%Z).

Lemma fades_from_anywhere x t u : fades_from x t -> fades_from x u.
Proof.
  assert (Hstep : forall t, fades_from x t <-> fades_from x (Z.succ t)).
  { intros v. unfold fades_from. rewrite fades_later.
    split; intros H; apply (fades_same _ _ H); intros k; now rewrite Nat2Z.inj_succ, Z.add_succ_comm. }
  assert (H : forall t, fades_from x t <-> fades_from x 0); [|now rewrite (H t), (H u)].
  apply Z.peano_ind; [easy | intros v; now rewrite <- Hstep | intros v; now rewrite (Hstep (Z.pred v)), Z.succ_pred].
Qed.

(** But for what fades, x is y delayed by the lag. Before its start, a sequence repeats its first entry. *)
Definition follows (x y : nat -> Q) (lag : Z) : Prop := fades_from (fun z => x (Z.to_nat (z + lag)) - y (Z.to_nat z)) 0.

Lemma follows_itself x : follows x x 0.
Proof. apply (fades_same _ _ fades_zero). intros k. rewrite !Z.add_0_r. ring. Qed.

Lemma follows_back x y t : follows x y t -> follows y x (- t).
Proof.
  intros H%(fades_from_anywhere _ _ (- t)). eapply (fades_linear (-1) _ 0 _ _ H H). intros k. cbv beta.
  rewrite Z.add_0_r, <- Z.add_assoc, Z.add_opp_diag_l, Z.add_0_r. ring.
Qed.

Lemma follows_on x y z t u v : follows x y t -> follows y z u -> (v = u + t)%Z -> follows x z v.
Proof.
  intros Hx%(fades_from_anywhere _ _ u) Hy ->. eapply (fades_linear 1 _ 1 _ _ Hx Hy). intros k. cbv beta.
  rewrite !Z.add_0_r, Z.add_assoc. ring.
Qed.

Lemma follows_multiple x t u : follows x x t -> (t | u)%Z -> follows x x u.
Proof.
  intros H [n ->]. induction n as [|n IH|n IH] using Z.peano_ind; [apply follows_itself | |].
  - apply (follows_on _ _ _ _ _ _ H IH). lia.
  - apply (follows_on _ _ _ _ _ _ (follows_back _ _ _ H) IH). lia.
Qed.

Lemma follows_gcd x t u : follows x x t -> follows x x u -> follows x x (Z.gcd t u).
Proof.
  intros Ht Hu. destruct (Z.gcd_bezout t u _ eq_refl) as (a & b & <-).
  apply (follows_on x x x (b * u) (a * t)); eauto using follows_multiple, Z.divide_factor_r.
Qed.

Definition one_if_multiple (d x : Z) : Q := if Zdivide_dec d x then 1 else 0.

Lemma one_if_multiple_eq d x y : (d | x - y)%Z -> one_if_multiple d x = one_if_multiple d y.
Proof.
  intros [q Hq]. unfold one_if_multiple.
  destruct (Zdivide_dec d x) as [[a Ha] | Hx], (Zdivide_dec d y) as [[b Hb] | Hy]; try easy.
  - destruct Hy. exists (a - q)%Z. lia.
  - destruct Hx. exists (b + q)%Z. lia.
Qed.

(** * One class *)

Section Mixing.
  Variables (m : model) (mu : policy) (f : nat -> Q).
  Hypotheses (Hm : is_model m) (Hmu : is_policy m mu).
  Notation row := (taken m mu).
  Notation from := (ahead m mu f).

  (** The class has the states [state 0], ..., [state (n - 1)]. *)
  Variables (n : nat) (state : nat -> nat) (share : nat -> Q).
  Definition class_mean (g : nat -> Q) : Q := sum_to (fun p => share p * g (state p)) n.
  Hypothesis Hshare : forall p, (p < n)%nat -> 0 < share p.
  Hypothesis Hinvariant : forall g, class_mean (fun i => expect (row i) (fun o => g (next o))) == class_mean g.

  Lemma class_mean_eq g h : (forall p, (p < n)%nat -> g (state p) == h (state p)) -> class_mean g == class_mean h.
  Proof using. intros H. apply sum_to_eq. intros p Hp. now rewrite H. Qed.

  Lemma class_mean_linear a g b h : class_mean (fun i => a * g i + b * h i) == a * class_mean g + b * class_mean h.
  Proof using. unfold class_mean. rewrite <- sum_to_linear. apply sum_to_eq. intros. ring. Qed.

  Lemma class_mean_one_term g p : (forall i, 0 <= g i) -> (p < n)%nat -> share p * g (state p) <= class_mean g.
  Proof using Hshare.
    intros Hg. apply (sum_to_one_term (fun p => share p * g (state p))). auto using Qmult_le_0_compat, Qlt_le_weak.
  Qed.

  Lemma follows_successor p o : (p < n)%nat -> In o (row (state p)) -> follows (from (state p)) (from (next o)) 1.
  Proof using Hm Hmu Hshare Hinvariant.
    intros Hp Ho. pose proof (row_is_law m mu Hm Hmu _ (outcome_is_no_goal m mu _ o Ho)) as Hlaw.
    set (gap := fun k => from (state p) (S k) - from (next o) k).
    apply (fades_same gap); [|intros k; now rewrite Z.add_0_r, Z.add_1_r, <- Nat2Z.inj_succ, !Nat2Z.id].
    set (energy := fun k => class_mean (fun i => square (from i k))).
    assert (Hdrop : forall k, share p * (probability o * square (gap k)) <= energy k - energy (S k)).
    { intros k. set (variance := fun i => row_variance m mu i (fun o => from (next o) k)).
      apply Qle_trans with (share p * variance (state p)); [|apply Qle_trans with (class_mean variance)].
      - apply Qmult_le_l; [auto|].
        apply (expect_one_term _ (fun o => square (from (state p) (S k) - from (next o) k)));
          auto using square_nonnegative.
      - exact (class_mean_one_term variance p (fun i => row_variance_nonnegative m mu Hm Hmu i _) Hp).
      - rewrite (class_mean_eq _
          (fun i => 1 * expect (row i) (fun o => square (from (next o) k)) + -1 * square (from i (S k))))
          by (intros; unfold variance; rewrite (row_variance_is m mu Hm Hmu); simpl; ring).
        rewrite class_mean_linear, (Hinvariant (fun i => square (from i k))). unfold energy. lra. }
    exists (energy O / (share p * probability o)). intros k.
    apply Qle_shift_div_l; [apply Qmult_lt_0_compat; [auto | now apply Hlaw]|].
    assert (0 <= energy k) by (apply sum_to_nonnegative; auto using Qmult_le_0_compat, Qlt_le_weak, square_nonnegative).
    enough (sum_to (fun k => square (gap k)) k * (share p * probability o) <= energy O - energy k) by lra.
    clear - Hdrop. induction k as [|k IH]; simpl; [|specialize (Hdrop k)]; lra.
  Qed.

  (** [depth] is the length of some path to the first state. A step lowers it by 1, up to a multiple of the period. *)
  Variable depth : nat -> Z.
  Definition detour (i : nat) (o : outcome) : Z := (1 + depth (next o) - depth i)%Z.
  Definition gcd_of_row (i : nat) (d : Z) : Z := fold_left (fun d o => Z.gcd d (detour i o)) (row i) d.
  Fixpoint gcd_of_rows (p : nat) (d : Z) : Z := match p with O => d | S p => gcd_of_rows p (gcd_of_row (state p) d) end.
  Definition class_period : Z := gcd_of_rows n 0.

  Lemma period_divides p o : (p < n)%nat -> In o (row (state p)) -> (class_period | detour (state p) o)%Z.
  Proof using.
    clear.
    assert (Hrow : forall i t d, (t | gcd_of_row i d)%Z -> (t | d)%Z /\ forall o, In o (row i) -> (t | detour i o)%Z).
    { intros i t. unfold gcd_of_row. induction (row i) as [|x a IH]; [easy|].
      intros d [[? ?]%Z.gcd_divide_iff ?]%IH. split; [|intros y [<- | ?]]; auto. }
    enough (H : forall t d, (t | gcd_of_rows n d)%Z ->
      (t | d)%Z /\ ((p < n)%nat -> In o (row (state p)) -> (t | detour (state p) o)%Z))
      by apply (H _ 0%Z), Z.divide_refl.
    intros t. induction n as [|q IH]; [easy|]. intros d [[? ?]%Hrow ?]%IH. split; [easy|].
    intros [Hp | ->]%Nat.lt_succ_r%Nat.lt_eq_cases; auto.
  Qed.

  Lemma period_is_reached (P : Z -> Prop) : P 0%Z -> (forall t u, P t -> P u -> P (Z.gcd t u)) ->
    (forall p o, (p < n)%nat -> In o (row (state p)) -> P (detour (state p) o)) -> P class_period.
  Proof using.
    clear. unfold class_period. generalize 0%Z. induction n as [|q IH]; intros d Hd Hgcd H; [easy|]. apply IH; auto.
    specialize (fun o => H q o (le_n _)). clear IH. unfold gcd_of_row. revert d Hd.
    induction (row (state q)) as [|o a IH]; intros d Hd; [easy|]. apply IH; auto using in_eq, in_cons.
  Qed.

  Hypothesis Hclosed : forall p o, (p < n)%nat -> In o (row (state p)) -> exists q, (q < n)%nat /\ next o = state q.
  Hypothesis Hconnected : forall p, (0 < p < n)%nat ->
    exists o q, In o (row (state p)) /\ (q < p)%nat /\ next o = state q /\ detour (state p) o = 0%Z.
  Notation first := (from (state O)).

  Lemma follows_first p : (p < n)%nat -> follows (from (state p)) first (depth (state p) - depth (state O)).
  Proof using Hm Hmu Hshare Hinvariant Hconnected.
    induction p as [[|p] IH] using lt_wf_ind; intros Hp; [rewrite Z.sub_diag; apply follows_itself|].
    destruct (Hconnected (S p)) as (o & q & Ho & Hq & Hnext & Hdepth); [lia|].
    apply follows_successor in Ho; [|easy]. unfold detour in Hdepth. rewrite Hnext in *.
    eapply (follows_on _ _ _ _ _ _ Ho); [apply IH|]; lia.
  Qed.

  Lemma first_repeats : follows first first class_period.
  Proof using Hm Hmu Hshare Hinvariant Hconnected Hclosed.
    apply period_is_reached; [apply follows_itself | apply follows_gcd |]. intros p o Hp Ho.
    destruct (Hclosed p o Hp Ho) as (q & Hq & Hnext). apply follows_successor in Ho; [|easy]. unfold detour.
    rewrite Hnext in *.
    apply (follows_on _ _ _ _ _ _ (follows_back _ _ _ (follows_first p Hp))
                      (follows_on _ _ _ _ _ _ Ho (follows_first q Hq) eq_refl)). lia.
  Qed.

  (** 1 at the states of the phase r, and 0 at the others. *)
  Definition in_phase (r : Z) (i : nat) : Q := one_if_multiple class_period (depth i - r).

  Hypothesis Hcentred : forall r, class_mean (fun i => in_phase r i * f i) == 0.

  Lemma stays_centred k : forall r, class_mean (fun i => in_phase r i * from i k) == 0.
  Proof using Hinvariant Hcentred.
    induction k as [|k IH]; [easy|]. intros r. rewrite <- (IH (r - 1)%Z), <- (Hinvariant (fun i => _ * from i k)).
    apply class_mean_eq. intros p Hp. simpl.
    assert (H : forall o, In o (row (state p)) -> in_phase (r - 1) (next o) = in_phase r (state p)).
    { intros o Ho%(period_divides p o Hp). apply one_if_multiple_eq. unfold detour in Ho. destruct Ho as [q Hq].
      exists q. lia. }
    induction (row (state p)) as [|o a IHa]; simpl; [ring|]. rewrite <- IHa, H by auto using in_eq, in_cons. ring.
  Qed.

  Theorem class_fades p : (p < n)%nat -> fades (from (state p)).
  Proof using Hm Hmu Hshare Hinvariant Hconnected Hclosed Hcentred.
    intros Hp. set (phase := in_phase (depth (state O))).
    assert (Hnear : forall q, (q < n)%nat -> fades (fun k => phase (state q) * (from (state q) k - first k))).
    { intros q Hq. unfold phase, in_phase, one_if_multiple.
      destruct Zdivide_dec as [Hlag|]; [|apply (fades_same _ _ fades_zero); intros; ring].
      apply (follows_multiple _ _ _ first_repeats), follows_back in Hlag.
      apply (fades_same _ _ (follows_on _ _ _ _ _ 0 (follows_first q Hq) Hlag ltac:(lia))).
      intros k. rewrite !Z.add_0_r, Nat2Z.id. ring. }
    assert (Hmean : fades (fun k => class_mean (fun i => phase i * (from i k - first k)))).
    { unfold class_mean. clearbody phase. clear - Hnear. induction n as [|q IH]; [apply fades_zero|].
      eapply (fades_linear 1 _ (share q) _); [apply IH; auto | apply (Hnear q); auto | intros; simpl; ring]. }
    assert (Hmass : 0 < class_mean phase).
    { eapply Qlt_le_trans; [|apply (class_mean_one_term phase O); [|lia]]; unfold phase, in_phase, one_if_multiple.
      - destruct Zdivide_dec as [|[]]; [rewrite Qmult_1_r; apply Hshare; lia | exists 0%Z; lia].
      - intros i. now destruct Zdivide_dec. }
    assert (Hfirst : fades first).
    { apply (fades_linear (- / class_mean phase) _ 0 _ _ Hmean Hmean). intros k.
      rewrite (class_mean_eq (fun i => phase i * _) (fun i => 1 * (phase i * from i k) + - first k * phase i))
        by (intros; ring).
      rewrite class_mean_linear, (stays_centred k _ : class_mean (fun i => phase i * from i k) == 0). field. lra. }
    pose proof (follows_back _ _ _ (follows_first p Hp)) as Hlag. set (lag := (- _)%Z) in Hlag.
    assert (Hshifted : fades_from (fun z => first (Z.to_nat z)) lag)
      by (apply (fades_from_anywhere _ 0), (fades_same _ _ Hfirst); intros k; now rewrite Z.add_0_r, Nat2Z.id).
    apply (fades_linear 1 _ (-1) _ _ Hshifted Hlag). intros k. rewrite Z.add_0_r, Nat2Z.id. ring.
  Qed.
End Mixing.
